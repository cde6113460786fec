# Finds the program, and turns arguments into its command line.

#' Where the welfare program is
#'
#' The program is the one that the option `ldpwelfare.program` names, or else
#' the environment variable `WELFARE_PROGRAM`, or else `welfare` on the path.
#'
#' @return Its path. If it is missing, the error says how to get it.
#' @examples
#' welfare_program()
#' @export
welfare_program <- function() {
  named <- getOption("ldpwelfare.program", Sys.getenv("WELFARE_PROGRAM"))
  if (!nzchar(named)) {
    named <- "welfare"
  }
  found <- unname(Sys.which(path.expand(named)))
  if (!nzchar(found)) {
    refuse(
      "the program `", named, "` was not found. In a copy of the ldp-welfare ",
      "repository, run `cargo install --locked --path crates/cli` or ",
      "`pip install .`. If it is installed but not on R's PATH, set ",
      "options(ldpwelfare.program = \"/path/to/welfare\"), or the environment ",
      "variable WELFARE_PROGRAM."
    )
  }
  found
}

refuse <- function(...) {
  stop(errorCondition(paste0(...), class = "welfare_error"))
}

warn <- function(text) {
  warning(warningCondition(text, class = "welfare_warning"))
}

is_string <- function(x) {
  is.character(x) && length(x) == 1 && is.null(dim(x)) && !is.na(x)
}

# In the C locale, R leaves typed UTF-8 unmarked, and would translate each of
# its bytes to an escape.
as_utf8 <- function(text) {
  if (!l10n_info()[["MBCS"]] && !l10n_info()[["Latin-1"]]) {
    is_typed <- Encoding(text) == "unknown" & validUTF8(text)
    Encoding(text[is_typed]) <- "UTF-8"
  }
  enc2utf8(text)
}

# UTF-8 that R passes to the system as it stands.
as_system_text <- function(text) {
  text <- as_utf8(text)
  if (.Platform$OS.type == "unix") {
    Encoding(text) <- "unknown"
  }
  text
}

as_path <- function(path, what) {
  if (!is_string(path)) {
    refuse("`", what, "` must be one path")
  }
  # To the program, a bare hyphen is standard input.
  if (path == "-") "./-" else path.expand(as_system_text(path))
}

as_optional_path <- function(path, what) {
  if (!is.null(path)) as_path(path, what)
}

hyphenated <- function(names) {
  chartr("_", "-", names)
}

# One word for each item of a value. A table stays whole, as inline TOML.
option_values <- function(value) {
  if (is_table(value)) {
    return(toml_value(value))
  }
  if (is.list(value)) {
    return(unlist(lapply(value, option_values), use.names = FALSE))
  }
  if (is.numeric(value)) number_text(value) else as.character(value)
}

# Options that the command takes only once.
one_value_each <- function(...) {
  options <- list(...)
  for (name in names(options)[lengths(options) > 1]) {
    refuse(
      "`", name, "` takes one value here; `sweep` takes several, and ",
      "`replicates = 0` only predicts"
    )
  }
  options
}

# The values of `--where`. Under a name, a text is one value whatever it holds.
conditions <- function(where) {
  if (length(where) == 0) {
    return(NULL)
  }
  if (is.character(where) && is.null(names(where))) {
    return(where)
  }
  if (!is_table(as.list(where))) {
    refuse("`where` must name its columns, as in list(d = c(16, 256))")
  }
  field <- function(value) {
    text <- if (is.na(value)) "" else as_utf8(option_values(value))
    paste0("\"", gsub("\"", "\"\"", text, fixed = TRUE), "\"")
  }
  condition <- function(column, values) {
    if (length(values) == 0) {
      refuse("`where` has no value for `", column, "`")
    }
    paste0(column, "=", paste(vapply(values, field, ""), collapse = ","))
  }
  unlist(Map(condition, names(where), where), use.names = FALSE)
}

# `TRUE` is a switch, `FALSE` and `NULL` are left out, and an option with
# several values is repeated.
option_words <- function(options) {
  if (length(options) > 0 && !is_table(options)) {
    refuse("every further argument needs a name")
  }
  words <- function(name, value) {
    if (is.null(value) || isFALSE(value)) {
      return(NULL)
    }
    if (length(value) == 0) {
      refuse("`", name, "` is empty")
    }
    option <- paste0("--", hyphenated(name))
    if (isTRUE(value)) {
      return(option)
    }
    paste0(option, "=", as_utf8(option_values(value)))
  }
  unlist(Map(words, names(options), options), use.names = FALSE)
}

command_line <- function(command, operands, options) {
  operands <- if (length(operands) > 0) c("--", operands)
  as_system_text(c(command, option_words(options), operands))
}
