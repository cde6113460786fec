#' Run an experiment
#'
#' Runs an experiment, or the part of it that its folder lacks. An interrupt
#' stops it with the finished work kept, and the same call goes on from there.
#' The folder is the command's own, so either can resume the other's.
#'
#' @section Arguments of an experiment:
#' * `file`: the path of a TOML file, which may be given first with no name.
#' * Or the file's keys: `grid`, `estimators`, `patterns`, `replicates`, `seed`,
#'   `level`, `target`, `bounds`, `treatment_probability`, `engine`, `check` and
#'   `name`. They may also be given first, in one named list. The default name
#'   is the last part of `out`, or else comes from the settings.
#'   An estimator may be an [external()] function. A pattern, or any `path`, may
#'   be a data frame; the first such pattern's default label is
#'   `"file(frame 1)"`. A data frame as `grid` is one grid for each row.
#' * `functions`: functions by label, for a file's `external` estimators that
#'   have no `command`.
#' * `out`: the result folder. The default is `results/<name>`.
#' * `shard`: `"I/N"` does only shard I of N, counted from 0.
#' * `dry_run`: `TRUE` shows the cells and the expected time, and writes
#'   nothing.
#' * `threads`: the default is one for each core.
#'
#' Progress is shown in an interactive session, or if the option
#' `ldpwelfare.progress` is `TRUE`. Otherwise there is a line every 15 seconds.
#'
#' @param ... An experiment, as below. A call whose first argument is anything
#'   but a path or a named list goes to [base::sweep()].
#' @return Results, as from [open_results()]. A shard returns its [status()],
#'   and a dry run text.
#' @examples
#' results <- sweep(
#'   grid = list(d = c(4, 16), epsilon = 1, n = 1e6),
#'   estimators = list("minimax", list(name = "plug-in", label = "naive")),
#'   patterns = list("ties", list(kind = "constant", sigmas = c(1, 2))),
#'   replicates = 200, out = tempfile()
#' )
#' results
#' results$summary[c("d", "pattern", "estimator", "mse")]
#'
#' # Base R's function works as before.
#' sweep(matrix(1:4, 2), 2, c(1, 3))
#' @export
sweep <- function(...) {
  first <- leading_argument("x", list(...))
  if (is.null(first) || is_string(first) || is_settings(first)) {
    sweep_experiment(...)
  } else {
    base_function("sweep", parent.frame())(...)
  }
}

is_settings <- function(x) {
  is_table(x) && !is.object(x) && is.null(dim(x))
}

sweep_experiment <- function(file = NULL, ..., functions = list(), out = NULL,
                             shard = NULL, dry_run = FALSE, threads = NULL) {
  settings <- list(...)
  if (is_settings(file)) {
    settings <- c(file, settings)
    file <- NULL
  }
  out <- as_optional_path(out, "out")
  if (is.null(file) && is.null(settings[["name"]])) {
    settings$name <- basename(out %||% name_from(settings))
  }
  experiment <- new_experiment(file, settings, functions)
  if (is.null(out)) {
    named <- run_experiment("sweep", experiment, list(print_folder = TRUE))
    out <- as_system_text(unclass(as_text(named$output)))
  }
  done <- run_experiment("sweep", experiment, list(
    out = out, shard = shard, dry_run = dry_run, threads = threads,
    progress_lines = shows_progress()
  ))
  if (dry_run) {
    as_text(done$output)
  } else if (is.null(shard)) {
    new_results(out, done$output, anchored(experiment))
  } else {
    status(out)
  }
}

# A name that other settings do not get.
name_from <- function(settings) {
  text <- deparse1(settings, control = c("niceNames", "hexNumeric"))
  digest <- tools::md5sum(temporary_toml(text, "name", environment()))
  paste0("sweep-", substr(digest, 1, 8))
}

# The experiment of some results, or else that of a file or of settings.
experiment_of <- function(file, settings, functions) {
  if (!inherits(file, "welfare_results")) {
    return(new_experiment(file, settings, functions))
  }
  experiment <- attr(file, "experiment")
  if (is.null(experiment) || length(settings) > 0) {
    kept <- file.path(folder_of(file), "experiment.toml")
    return(new_experiment(kept, settings, functions))
  }
  experiment$functions[names(functions)] <- functions
  experiment
}

#' The column sums behind an experiment's replicates
#'
#' `draws()` gives all that an estimator sees of every replicate. `replay()`
#' draws one replicate again, and estimates from it.
#'
#' @param file The path of an experiment file, or results from [sweep()].
#' @param ... Or the experiment's settings, as for [sweep()].
#' @param functions Functions by label, for a file's `external` estimators that
#'   have no `command`.
#' @param out A Parquet file to keep the table in.
#' @param threads The default is one for each core.
#' @param cell,estimator The row of the summary.
#' @param replicate The replicate, counted from 0.
#' @return A data frame. That of `draws()` has a row for each replicate, block
#'   and column. That of `replay()` has one row, with the sums in list columns.
#' @examples
#' results <- sweep(
#'   grid = list(d = 4, epsilon = 1, n = 1e5), patterns = "ties",
#'   replicates = 10, out = tempfile()
#' )
#' head(draws(results)[c("replicate", "block", "column", "sum")])
#'
#' cell <- results$summary$cell
#' again <- replay(results, cell = cell, estimator = "minimax", replicate = 0)
#' again$evaluation_sums[[1]]
#' @export
draws <- function(file = NULL, ..., functions = list(), out = NULL,
                  threads = NULL) {
  out <- as_optional_path(out, "out") %||%
    temporary_path("draws.parquet", environment())
  run_experiment(
    "draws", experiment_of(file, list(...), functions),
    list(out = out, threads = threads, progress_lines = shows_progress())
  )
  read_frame(out)
}

#' @rdname draws
#' @export
replay <- function(file = NULL, ..., cell, estimator, replicate,
                   functions = list()) {
  done <- run_experiment(
    "replay", experiment_of(file, list(...), functions),
    list(cell = cell, estimator = estimator, replicate = replicate)
  )
  json_frame(json_objects(done$output))
}
