# Writes R values as TOML. Whether they make sense is for the program to say.

is_table <- function(value) {
  is.list(value) && !is.null(names(value)) && all(nzchar(names(value)))
}

# Text that reads back as the same double, and is short where it can be.
number_text <- function(numbers) {
  if (inherits(numbers, "integer64")) {
    return(as.character(numbers))
  }
  one <- function(number) {
    if (!is.finite(number)) {
      return(if (is.na(number)) "nan" else tolower(number))
    }
    if (number == round(number) && abs(number) < 2^63) {
      return(sprintf("%.0f", number))
    }
    short <- sprintf("%.15g", number)
    # R's own reader of numbers does not always round correctly.
    is_exact <- jsonlite::parse_json(short) == number
    if (is_exact) short else sprintf("%.17g", number)
  }
  vapply(as.double(numbers), one, "")
}

toml_string <- function(text) {
  one <- function(string) {
    codes <- utf8ToInt(string)
    if (anyNA(codes)) {
      refuse("the text ", encodeString(string), " is not valid UTF-8")
    }
    characters <- intToUtf8(codes, multiple = TRUE)
    is_special <- characters %in% c("\"", "\\")
    characters[is_special] <- paste0("\\", characters[is_special])
    is_control <- codes < 32 | codes == 127
    characters[is_control] <- sprintf("\\u%04X", codes[is_control])
    paste0("\"", paste(characters, collapse = ""), "\"")
  }
  vapply(as_utf8(text), one, "", USE.NAMES = FALSE)
}

# `NA` is the empty text, which is how a protocol lists a missing value.
toml_scalars <- function(values) {
  items <- rep("\"\"", length(values))
  known <- values[!is.na(values)]
  items[!is.na(values)] <- if (is.logical(values)) {
    tolower(known)
  } else if (is.numeric(values)) {
    number_text(known)
  } else {
    toml_string(as.character(known))
  }
  items
}

toml_pairs <- function(table) {
  table <- Filter(Negate(is.null), table)
  keys <- hyphenated(as.character(names(table)))
  is_bare <- grepl("^[A-Za-z0-9-]+$", keys, perl = TRUE)
  keys[!is_bare] <- toml_string(keys[!is_bare])
  paste(keys, "=", vapply(table, toml_value, ""), recycle0 = TRUE)
}

toml_value <- function(value) {
  if (is_table(value)) {
    return(paste("{", paste(toml_pairs(value), collapse = ", "), "}"))
  }
  if (is.function(value)) {
    refuse("to use a function as an estimator, wrap it in external()")
  }
  if (!is.list(value) && !is.atomic(value)) {
    refuse("a setting cannot be an object of class ", class(value)[1])
  }
  if (is.list(value) && any(nzchar(names(value)))) {
    refuse(
      "in a list of settings, name every item or none; join estimators and ",
      "patterns with list(), and not with c()"
    )
  }
  items <- if (is.list(value)) {
    vapply(Filter(Negate(is.null), value), toml_value, "")
  } else {
    toml_scalars(value)
  }
  is_single <- is.atomic(value) && length(value) == 1
  if (is_single) items else paste0("[", paste(items, collapse = ", "), "]")
}

toml_document <- function(settings) {
  if (length(settings) > 0 && !is_table(settings)) {
    refuse("every setting needs a name")
  }
  paste0(toml_pairs(settings), "\n", collapse = "")
}
