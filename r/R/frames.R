# Data frames, to the program as Parquet and from it as Parquet or JSON.

# A column as numbers, truth values or UTF-8 text.
plain_column <- function(column) {
  if (is.factor(column)) {
    as_utf8(levels(column))[column]
  } else if (is.logical(column)) {
    as.logical(column)
  } else if (is.numeric(column) && !inherits(column, "integer64")) {
    as.vector(unclass(column))
  } else {
    as_utf8(as.character(column))
  }
}

# A Parquet file in memory. Columns that hold lists or matrices are left out, as
# no setting can use one.
frame_bytes <- function(frame) {
  is_flat <- function(column) !is.list(column) && length(column) == nrow(frame)
  is_kept <- vapply(frame, is_flat, NA)
  if (!any(is_kept)) {
    refuse("the data frame has no column of numbers or text")
  }
  columns <- lapply(as.list(frame)[is_kept], plain_column)
  # arrow would write the first of two namesakes twice. The program ignores the
  # spaces that are added, and refuses the pair if it needs either.
  names <- as_utf8(names(frame)[is_kept])
  again <- duplicated(names)
  names(columns) <- paste0(names, strrep(" ", cumsum(again) * again))
  sink <- arrow::BufferOutputStream$create()
  arrow::write_parquet(
    list2DF(columns), sink,
    compression = "uncompressed", write_statistics = FALSE
  )
  as.raw(sink$finish())
}

# One table from Parquet files with the same columns.
#
# Left to itself, arrow gives whole numbers a type that depends on their size.
# nanoparquet is lighter, but its version 0.4.3 misreads them in these files.
read_frame <- function(paths) {
  if (length(paths) == 0) {
    return(data.frame())
  }
  # In the C locale, arrow cannot open a path that is not ASCII.
  read <- function(path) {
    bytes <- readBin(path, "raw", file.size(path))
    arrow::read_parquet(bytes, as_data_frame = FALSE)
  }
  whole <- do.call(arrow::concat_tables, lapply(paths, read))
  column <- function(values) {
    if (values$type$Equals(arrow::int64())) {
      values <- values$cast(arrow::float64(), safe = FALSE)
    }
    as.vector(values)
  }
  list2DF(structure(lapply(whole$columns, column), names = names(whole)))
}

json_objects <- function(text) {
  lines <- strsplit(text, "\n", fixed = TRUE)[[1]]
  lapply(lines[nzchar(lines)], jsonlite::parse_json)
}

# The fields of an inner object become fields such as `score_estimate`.
flattened <- function(object) {
  for (name in names(Filter(is_table, object))) {
    inner <- flattened(object[[name]])
    object[[name]] <- NULL
    object[paste(name, names(inner), sep = "_")] <- inner
  }
  object
}

# JSON does not say what type a null has. Any other column of nulls is numeric.
text_columns <- c("expect_fail", "paper_branch", "regime")

json_column <- function(values, name) {
  if (any(vapply(values, is.list, NA))) {
    return(lapply(values, json_list))
  }
  is_null <- lengths(values) == 0
  if (all(is_null)) {
    missing <- if (name %in% text_columns) NA_character_ else NA_real_
    return(rep(missing, length(values)))
  }
  values[is_null] <- NA
  column <- unlist(values)
  if (is.integer(column)) as.double(column) else column
}

# A list of objects is a data frame, and any other a vector.
json_list <- function(items) {
  if (length(items) > 0 && is_table(items[[1]])) {
    json_frame(items)
  } else {
    json_column(as.list(items), "")
  }
}

json_frame <- function(objects) {
  objects <- lapply(objects, flattened)
  column <- function(name) json_column(lapply(objects, `[[`, name), name)
  names <- as.character(unique(unlist(lapply(objects, names))))
  # An outcome that is no score has a null in the place of that object.
  names <- setdiff(names, "score")
  list2DF(sapply(names, column, simplify = FALSE), nrow = length(objects))
}

# Runs a command that prints JSON, and returns a data frame that prints as the
# command's text.
run_for_frame <- function(command, operands, options) {
  done <- run(command, operands, c(options, json = TRUE, with_text = TRUE))
  objects <- json_objects(done$output)
  last <- length(objects)
  if (last == 0) {
    refuse(paste(done$notes, collapse = "\n"))
  }
  done$frame <- with_text(json_frame(objects[-last]), objects[[last]]$text)
  done
}

# The text is kept with the columns that it describes, since most functions
# that change a data frame keep its attributes.
with_text <- function(frame, text) {
  structure(
    frame,
    shown = list(text = text, columns = c(frame)),
    class = c("welfare_frame", "data.frame")
  )
}

#' @export
as.data.frame.welfare_frame <- function(x, ...) {
  structure(x, shown = NULL, class = "data.frame")
}

#' @export
print.welfare_frame <- function(x, ...) {
  shown <- attr(x, "shown")
  if (identical(c(x), shown$columns)) {
    writeLines(shown$text)
  } else {
    print(as.data.frame(x), ...)
  }
  invisible(x)
}

as_text <- function(output) {
  structure(sub("\n$", "", output), class = "welfare_text")
}

#' @export
print.welfare_text <- function(x, ...) {
  writeLines(x)
  invisible(x)
}
