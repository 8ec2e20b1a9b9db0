setup() {
  cd "$BATS_TEST_TMPDIR"
}

@test "add says what it added" {
  run todo add milk
  [ "$output" = "added milk" ]
}

@test "add keeps the item" {
  todo add eggs
  [ "$(cat todo.txt)" = eggs ]
}
