setup() {
  PATH="$BATS_TEST_DIRNAME/..:$PATH"
  cd "$BATS_TEST_TMPDIR"
  todo add "buy milk"
  todo add "call Ann"
}

@test "a task that is done leaves the list, and the other stays" {
  run todo done 1
  [ "$status" -eq 0 ]
  [ "$output" = "done: buy milk" ]
  [ "$(cat todo.txt)" = "call Ann" ]
  run todo list
  [ "$output" = "1. call Ann" ]
}

@test "finishing a task that is not there is refused" {
  before=$(cat todo.txt)
  run todo done 7
  [ "$status" -eq 1 ]
  [[ "$output" == *"no task 7"* ]]
  [ "$(cat todo.txt)" = "$before" ]
}
