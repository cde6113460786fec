#' The summary as a table for a manuscript
#'
#' Each figure is rounded to what its standard error supports.
#'
#' @section Arguments for results:
#' * `results`: results from [sweep()], or a result folder's path. Several, in a
#'   list or a vector, are pooled.
#' * `format`: `"markdown"`, `"latex"` or `"csv"` gives text, and not a data
#'   frame.
#' * `where`: keeps the rows that have one of the values in every column named,
#'   as in `list(d = c(16, 256))`. `NA` is a null. The command's `"d=16,256"`
#'   does too.
#' * `columns`: the summary's columns to show, in order. Measured ones bring
#'   their standard errors.
#' * `pivot`: a column. The table gets one column for each of its values.
#' * `versus`: a label. It adds each row's MSE over that estimator's.
#' * `worst`: `TRUE` keeps each design's pattern with the largest MSE, for each
#'   estimator, and adds `least_coverage`.
#' * Further options of the command.
#'
#' @param ... Results and options, as below. Any other call goes to
#'   [base::table()].
#' @return A data frame, or text.
#' @examples
#' results <- sweep(
#'   grid = list(d = 16, epsilon = 1, n = 1e6), replicates = 200,
#'   estimators = c("minimax", "plug-in"), out = tempfile()
#' )
#' table(results, versus = "plug-in")
#' table(results, format = "latex", worst = TRUE)
#' table(
#'   results,
#'   where = list(pattern = "ties"), columns = c("d", "t", "coverage"),
#'   pivot = "estimator"
#' )
#'
#' # Base R's function works as before.
#' table(results$summary$estimator)
#' @export
table <- function(...) {
  leading <- leading_argument("results", list(...))
  if (are_results(leading) || has_table_option(leading, list(...))) {
    table_of_results(...)
  } else {
    base_function("table", parent.frame())(...)
  }
}

# Whether paths come with one of our options, where base R would refuse the
# lengths or tally a single case. A mistyped folder is then an error.
has_table_option <- function(leading, arguments) {
  ours <- c("format", "where", "columns", "pivot", "versus", "worst")
  options <- arguments[names(arguments) %in% ours]
  is.character(leading) && length(options) > 0 &&
    (length(leading) == 1 || any(lengths(options) != length(leading)))
}

# Text counts only if it names distinct result folders, which nobody would
# tally.
are_results <- function(x) {
  is_one <- function(item) {
    if (!is_string(item)) {
      return(inherits(item, "welfare_results"))
    }
    # Text that cannot be a path is only text.
    tryCatch(
      file.exists(file.path(as_path(item, "results"), "experiment.toml")),
      condition = function(unfit) FALSE
    )
  }
  if (inherits(x, "welfare_results")) {
    return(TRUE)
  }
  is_plain <- (is.character(x) || is.list(x)) && !is.data.frame(x)
  is_plain && length(x) > 0 && is.na(Position(Negate(is_one), x)) &&
    (is.list(x) || !anyDuplicated(x))
}

table_of_results <- function(results, format = NULL, ..., where = NULL) {
  options <- list(format = format %||% "json", where = conditions(where), ...)
  output <- run("table", folders_of(results), options)$output
  if (is.null(format)) json_frame(json_objects(output)) else as_text(output)
}

#' Draw figures, or write the report
#'
#' `figures()` draws every figure that the results support. `report()` writes
#' one HTML page of claims, verdicts, figures and the summary.
#'
#' @inheritParams check
#' @param out The folder of the figures, or the report's file. The default is
#'   `figures/` or `report.html` in the first result folder.
#' @param format Any of `"svg"` (the default), `"pdf"`, `"png"` and `"csv"`,
#'   which holds the plotted numbers.
#' @param only The names of the figures to draw. One that the results do not
#'   support is an error.
#' @param where Chooses rows, as in [table()].
#' @param style A style file's path, or a list of its keys.
#' @return The paths of the files that were written.
#' @examples
#' results <- sweep(
#'   grid = list(d = 4, epsilon = 1, n = c(1e4, 1e5, 1e6)), replicates = 100,
#'   out = tempfile()
#' )
#' basename(figures(results, format = "pdf"))
#' style <- list(
#'   width = 89, font_size = 8,
#'   estimator = list(list(label = "minimax", name = "Ours", marker = "star")),
#'   figure = list(list(name = "coverage", panel = 1, y = c(0.8, 1)))
#' )
#' path <- figures(
#'   results,
#'   out = tempfile(), format = "csv", only = "coverage", style = style
#' )
#' head(utils::read.csv(path))
#' basename(report(results))
#' @export
figures <- function(results, out = NULL, format = NULL, ..., only = NULL,
                    where = NULL, style = NULL) {
  if (!is.null(only) && length(only) == 0) {
    refuse("`only` names no figure")
  }
  options <- list(
    format = format, only = only, where = conditions(where),
    style = style_file(style, environment()), ...
  )
  written_files("figures", results, out, options)
}

# The path of a style, which lasts as long as the frame `scope`.
style_file <- function(style, scope) {
  if (!is.list(style)) {
    return(as_optional_path(style, "style"))
  }
  if (!is.null(style[["font"]])) {
    # The program would look for it beside the temporary file.
    font <- as_optional_path(style[["font"]], "font")
    style[["font"]] <- normalizePath(font, mustWork = FALSE)
  }
  temporary_toml(toml_document(style), "style", scope)
}

#' @rdname figures
#' @export
report <- function(results, out = NULL, ...) {
  written_files("report", results, out, list(...))
}

written_files <- function(command, results, out, options) {
  options$out <- as_optional_path(out, "out")
  output <- run(command, folders_of(results), options)$output
  paths <- strsplit(output, "\n", fixed = TRUE)[[1]]
  as_system_text(paths[nzchar(paths)])
}
