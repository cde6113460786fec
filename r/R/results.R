#' The results of a sweep
#'
#' `open_results()` reads a finished result folder, whoever swept it.
#' `replicates()` reads its replicates, and `status()` says how far a folder's
#' sweep has come.
#'
#' @param results Results from [sweep()], or the path of their folder.
#' @param shards The number of shards. The default is that of the last to run.
#' @return `open_results()` gives a list of `folder` and `summary`, a data frame
#'   with one row for each cell and estimator. It prints as the command's
#'   overview. `replicates()` gives a data frame with one row for each
#'   replicate, and `status()` one with a single row.
#' @examples
#' folder <- tempfile()
#' sweep(grid = list(d = 4, epsilon = 1, n = 1e5), replicates = 9, out = folder)
#' status(folder)
#' results <- open_results(folder)
#' aggregate(estimate ~ pattern, replicates(results), median)
#' @export
open_results <- function(results) {
  folder <- folder_of(results)
  new_results(folder, run("status", folder, list(overview = TRUE))$output)
}

read_summary <- function(folder) {
  path <- file.path(folder, "summary.parquet")
  read_frame(path[file.exists(path)])
}

# `swept` is the summary as it was read, whatever the user does to `summary`.
new_results <- function(folder, overview, experiment = NULL) {
  overview <- as_text(overview)
  summary <- read_summary(folder)
  structure(
    list(folder = normalizePath(folder), summary = summary),
    swept = summary, overview = overview, experiment = experiment,
    class = "welfare_results"
  )
}

#' @export
print.welfare_results <- function(x, ...) {
  print(attr(x, "overview"))
  invisible(x)
}

#' @export
as.data.frame.welfare_results <- function(x, ...) {
  x$summary
}

#' @export
summary.welfare_results <- function(object, ...) {
  object$summary
}

folder_of <- function(results) {
  if (inherits(results, "welfare_results")) {
    # The program would answer for the folder's new results in their place.
    if (!identical(read_summary(results$folder), attr(results, "swept"))) {
      refuse(
        results$folder, " no longer holds these results. Sweep again, with ",
        "another `out` to keep both; or see what it holds with open_results()"
      )
    }
    return(results$folder)
  }
  if (!is_string(results)) {
    refuse("`results` must be what sweep() returns, or a result folder's path")
  }
  as_path(results, "results")
}

folders_of <- function(results) {
  if (inherits(results, "welfare_results") || is.data.frame(results)) {
    return(folder_of(results))
  }
  vapply(results, folder_of, "", USE.NAMES = FALSE)
}

#' @rdname open_results
#' @export
status <- function(results, shards = NULL) {
  shown <- run_for_frame("status", folder_of(results), list(shards = shards))
  frame <- as.data.frame(shown$frame)
  counts <- c("rows_done", "rows", "replicates_done", "replicates")
  frame[counts] <- as.list(c(frame$rows[[1]], frame$replicates[[1]]))
  frame$notices <- lapply(frame$notices, as.character)
  with_text(frame[union(counts, names(frame))], attr(shown$frame, "shown")$text)
}

#' @rdname open_results
#' @export
replicates <- function(results) {
  folder <- folder_of(results)
  state <- status(folder)
  if (!state$is_published) {
    refuse(folder, ": ", attr(state, "shown")$text)
  }
  parts <- file.path(folder, "replicates")
  parts <- list.files(parts, "^[^.].*[.]parquet$", full.names = TRUE)
  frame <- read_frame(parts)
  if (nrow(frame) != state$replicates) {
    refuse(folder, ": replicates/ is not that of the summary; sweep it again")
  }
  frame
}

#' Judge results
#'
#' `check()` judges coverage, agreement with predictions, the rate and the
#' bounds. `rates()` weighs the paper's rate against its rivals.
#'
#' @param results Results from [sweep()] or a result folder's path. Several, in
#'   a list or a vector, are pooled.
#' @param strict Fail on undecided and vacuous rows too.
#' @param rival More rates to judge, such as `"d=2,t=-1,L=-2"` or `"rho,L=0.5"`.
#' @param ... Further options of the command, such as `threads`.
#' @return A data frame with one row for each verdict, which prints as the
#'   command's text. That of `check()` has the attribute `passed`. If it is
#'   `FALSE`, there is also a warning.
#' @examples
#' results <- sweep(
#'   grid = list(d = 16, epsilon = 1, n = 1e6), replicates = 500,
#'   out = tempfile()
#' )
#' verdicts <- check(results)
#' verdicts
#' stopifnot(attr(verdicts, "passed"))
#' rates(results, rival = "rho,L=0.5")[c("regime", "rate", "verdict")]
#' @export
check <- function(results, strict = FALSE, ...) {
  options <- list(strict = strict, ...)
  done <- run_for_frame("check", folders_of(results), options)
  if (!done$passed) {
    warn("the results do not pass their checks")
  }
  structure(done$frame, passed = done$passed)
}

#' @rdname check
#' @export
rates <- function(results, rival = NULL, ...) {
  run_for_frame("rates", folders_of(results), list(rival = rival, ...))$frame
}
