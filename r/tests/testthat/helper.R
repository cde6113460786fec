# Runs the rest of a test in an empty folder.
local_study <- function(scope = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = scope)
  withr::local_dir(folder, .local_envir = scope)
}

# The command itself, with nothing of the package in between.
command <- function(...) {
  processx::run(welfare_program(), c(...), encoding = "UTF-8")
}

command_lines <- function(...) {
  strsplit(command(...)$stdout, "\n")[[1]]
}

quietly <- suppressMessages

said <- function(work) {
  paste(testthat::capture_messages(work), collapse = "")
}

small <- function(..., replicates = 50, patterns = "ties") {
  grid <- list(d = 4, epsilon = 1, n = 1e6)
  sweep(grid = grid, replicates = replicates, patterns = patterns, ...)
}

awkward <- c(
  "NA", "007", "--help", "=1+1", "a \"b\" \\c 'd'", "\u00e9 \u03c1 \U0001F600",
  "error: x", "TRUE"
)

plug_in <- function(batch) {
  weight <- function(people) 1 / (2 * batch$delta * people)
  0.5 + weight(batch$baseline_block) * batch$baseline +
    weight(batch$evaluation_block) * rowSums(abs(batch$evaluation))
}
