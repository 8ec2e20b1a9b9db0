# Prints the share of statements that ran in each package of the product, and in all of them.
# After its first line, a Go coverage profile has lines of the form "file:range statements count".
NR > 1 {
  package = substr($1, length(module) + 1)
  sub(/\/[^\/]*$/, "", package)
  if (package ~ /^(bench|examples|internal\/testkit)/) next
  statements[package] += $2
  all_statements += $2
  if ($3 > 0) {
    covered[package] += $2
    all_covered += $2
  }
}

END {
  sorted = "sort -b -k 2"
  for (package in statements) {
    if (statements[package] > 0) printf "%6.1f%%  %s\n", 100 * covered[package] / statements[package], package | sorted
  }
  close(sorted)
  printf "%6.1f%%  in all\n", 100 * all_covered / all_statements
}
