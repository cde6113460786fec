#' A trial's protocol
#'
#' The protocol is public, and must be fixed before any data are seen: levels
#' that are read off the data would leak them.
#'
#' @param file The path of a protocol file.
#' @param ... Or the file's keys: `epsilon`, `expected_participants`,
#'   `treatment`, `outcome`, `stratum`, `treatment_probability`, `groups`,
#'   `channel` and `objective`. `NA` in `skip` or `levels` stands for a missing
#'   value.
#' @return A list of what the protocol implies, such as `d` and `fingerprint`,
#'   and `toml`, the text of its file. It prints as the command's description.
#' @examples
#' design <- protocol(
#'   epsilon = 2, expected_participants = 20000,
#'   treatment = list(column = "arm", treated = "drug", control = "placebo"),
#'   outcome = list(column = "well", success = 1, failure = 0, skip = NA),
#'   stratum = list(
#'     list(column = "severity", levels = c("mild", "severe")),
#'     list(column = "age", cuts = 65)
#'   )
#' )
#' design
#' writeLines(design$toml)
#' @export
protocol <- function(file = NULL, ...) {
  if (!is.null(file) && ...length() > 0) {
    refuse("give a protocol's `file` or its settings, and not both")
  }
  path <- protocol_file(file %||% list(...), environment())
  fields <- json_objects(run("protocol", path, list(json = TRUE))$output)[[1]]
  fields <- rapply(fields, as.double, "integer", how = "replace")
  fields$toml <- file_text(path)
  structure(fields, made = fields, class = "welfare_protocol")
}

# The program has accepted the file, so it is UTF-8 or starts with a byte-order
# mark. Only in UTF-16 does it hold zeros.
file_text <- function(path) {
  bytes <- readBin(path, "raw", file.size(path))
  iconv(list(bytes), if (any(bytes == 0)) "UTF-16" else "UTF-8", "UTF-8")
}

#' @export
print.welfare_protocol <- function(x, ...) {
  print(as_text(run("protocol", protocol_file(x, environment()))$output))
  invisible(x)
}

# The path of a protocol's file, which lasts as long as `scope`.
protocol_file <- function(protocol, scope) {
  if (inherits(protocol, "welfare_protocol")) {
    # Only its text is used, so a change to `epsilon` would go unheeded.
    if (!identical(c(protocol), attr(protocol, "made"))) {
      refuse("a protocol cannot be edited; make another with protocol()")
    }
    temporary_toml(protocol$toml, "protocol", scope)
  } else if (is.data.frame(protocol)) {
    refuse("the protocol comes first, and then the data")
  } else if (is.list(protocol)) {
    temporary_toml(toml_document(protocol), "protocol", scope)
  } else {
    as_path(protocol, "protocol")
  }
}

# A data frame goes through a pipe, so that its rows are never in a file.
run_on_trial <- function(command, protocol, data, options) {
  file <- protocol_file(protocol, environment())
  if (is.data.frame(data)) {
    return(run(command, c(file, "-"), options, input = frame_bytes(data)))
  }
  if (!is_string(data)) {
    refuse("`data` must be a data frame, or the path of a trial file")
  }
  run(command, c(file, as_path(data, "data")), options)
}

#' The population table of a trial
#'
#' Gives the size and the mean outcome of each arm in each stratum. The table is
#' not private. It can be a pattern in [sweep()] and [risk()].
#'
#' @param ... `protocol`, `data` and further options, as for [privatize()]. A
#'   call whose first argument is numbers or a factor goes to
#'   [base::tabulate()].
#' @return A data frame with one row for each stratum.
#' @inherit privatize examples
#' @export
tabulate <- function(...) {
  first <- leading_argument("protocol", list(...))
  if (is_string(first) || is.list(first)) {
    tabulate_trial(...)
  } else {
    base_function("tabulate", parent.frame())(...)
  }
}

tabulate_trial <- function(protocol, data, ...) {
  done <- run_on_trial("tabulate", protocol, data, list(json = TRUE, ...))
  json_frame(json_objects(done$output))
}

#' Make one private report for each participant
#'
#' Every random bit comes from the operating system's secure generator, so
#' `set.seed()` has no effect. Each call spends the participants' privacy budget
#' again: keep the reports, and do not make them twice.
#'
#' @param protocol A [protocol()], or its path or settings.
#' @param data A data frame, or the path of a trial file. A data frame's rows go
#'   to the program through a pipe, and are never written to a file.
#' @param out A new file to keep the reports in: Parquet if it ends in
#'   `.parquet`, and otherwise CSV.
#' @param ... Further options of the command: `sheet` and `allow_unbalanced`.
#' @return The reports as a data frame, in random order. With `out`, its path.
#' @examples
#' design <- protocol(
#'   epsilon = 2, expected_participants = 20000,
#'   treatment = list(column = "arm", treated = "drug", control = "placebo"),
#'   outcome = list(column = "well", success = TRUE, failure = FALSE),
#'   stratum = list(column = "age", cuts = 65)
#' )
#' trial <- data.frame(arm = c("drug", "placebo"), age = runif(20000, 40, 90))
#' is_suited <- (trial$arm == "drug") == (trial$age < 65)
#' trial$well <- runif(20000) < ifelse(is_suited, 0.7, 0.3)
#'
#' tabulate(design, trial)
#' reports <- privatize(design, trial)
#' estimate(design, reports)
#' estimate(design, reports, strata = TRUE)
#' @export
privatize <- function(protocol, data, out = NULL, ...) {
  if (!is.null(out)) {
    options <- list(out = as_path(out, "out"), ...)
    run_on_trial("privatize", protocol, data, options)
    return(invisible(out))
  }
  out <- temporary_path("reports.parquet", environment())
  run_on_trial("privatize", protocol, data, list(out = out, ...))
  read_frame(out)
}

#' Estimate from private reports
#'
#' Estimates the welfare of the best rule, the average effect and the worth of
#' personalising, each with an interval.
#'
#' @inheritParams privatize
#' @param reports Reports, as a data frame or a file's path. Several, in a list
#'   or a vector, are pooled, and a report that is in more than one counts once.
#' @param estimator A name or a list of keys. The default is `"minimax"`.
#' @param strata `TRUE` says whom to treat, with one row for each stratum.
#' @param ... Further options of the command: `interval`, `level` and `sheet`.
#' @return A data frame of one row, which prints as the command's text. An
#'   outcome that is a score adds columns in its own units, such as
#'   `score_estimate`. If the reports contradict the protocol, there is a
#'   warning.
#' @inherit privatize examples
#' @export
estimate <- function(protocol, reports, estimator = NULL, strata = FALSE, ...) {
  scope <- environment()
  parts <- if (is.data.frame(reports)) list(reports) else reports
  report_file <- function(number) {
    if (!is.data.frame(parts[[number]])) {
      return(as_path(parts[[number]], "reports"))
    }
    name <- paste("reports in frame", number)
    temporary_parquet(parts[[number]], name, scope)
  }
  files <- c(
    protocol_file(protocol, scope), vapply(seq_along(parts), report_file, "")
  )
  options <- list(estimator = built_in(estimator, scope), ...)
  if (strata) {
    done <- run("estimate", files, c(options, strata = TRUE, json = TRUE))
    done$frame <- json_frame(json_objects(done$output))
  } else {
    done <- run_for_frame("estimate", files, options)
  }
  if (!done$passed) {
    warn("the reports contradict the protocol, so nothing is guaranteed")
  }
  done$frame
}
