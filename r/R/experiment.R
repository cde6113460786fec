# An experiment, given as a file or as settings, made ready for the program.

# Puts each data frame of the settings in a file that lasts as long as `scope`.
# `key` is the setting that holds `value`.
with_files <- function(value, key, scope) {
  if (is.data.frame(value)) {
    return(frame_setting(value, key, scope))
  }
  if (key == "path" && is_string(value)) {
    return(path.expand(value))
  }
  if (!is.list(value)) {
    return(value)
  }
  if (!is_table(value)) {
    return(lapply(value, with_files, key, scope))
  }
  is_frame <- is.data.frame(value[["path"]])
  value <- Map(with_files, value, names(value), list(scope))
  # The default label would hold the temporary file's path. This is Python's.
  if (key == "patterns" && is_frame && is.null(value[["label"]])) {
    value$label <- sprintf("file(frame %d)", scope$frames_written)
  }
  value
}

# Frames are numbered in `scope`, in the order in which they are met.
frame_file <- function(frame, scope) {
  scope$frames_written <- (scope$frames_written %||% 0) + 1
  temporary_parquet(frame, paste("frame", scope$frames_written), scope)
}

frame_setting <- function(frame, key, scope) {
  rows <- function() do.call(Map, c(list(list), frame))
  switch(key,
    path = frame_file(frame, scope),
    patterns = with_files(list(kind = "file", path = frame), key, scope),
    grid = unname(rows()),
    refuse("`", key, "` cannot be a data frame")
  )
}

# The functions that `external()` has left anywhere in the settings, by label.
functions_in <- function(value) {
  if (inherits(value, "welfare_external")) {
    return(structure(list(attr(value, "fun")), names = value$label))
  }
  if (is.list(value) && !is.data.frame(value)) {
    do.call(c, lapply(unname(value), functions_in))
  }
}

# Estimators for a command that cannot ask a function.
built_in <- function(estimators, scope) {
  if (length(functions_in(estimators)) > 0) {
    refuse("a function as an estimator runs only in a sweep")
  }
  with_files(estimators, "estimators", scope)
}

# An experiment is a list of `file` or `settings`, and its `functions`.
new_experiment <- function(file, settings, functions) {
  if (!is.null(file) && length(settings) > 0) {
    refuse("give an experiment's `file` or its settings, and not both")
  }
  is_named <- is_table(functions) && all(vapply(functions, is.function, NA))
  if (length(functions) > 0 && !is_named) {
    refuse("`functions` must be a list of functions, named by their labels")
  }
  functions <- c(functions_in(settings), functions)
  labels <- as_utf8(as.character(names(functions)))
  first <- functions[match(labels, labels)]
  for (other in which(!as.logical(Map(identical, functions, first)))) {
    refuse("two functions have the label `", labels[other], "`")
  }
  list(
    file = as_optional_path(file, "file"),
    settings = settings,
    functions = structure(as.list(functions), names = labels)
  )
}

# The same experiment, for use after the working directory has changed.
anchored <- function(experiment) {
  if (is.null(experiment$file)) {
    experiment$place <- file.path(getwd(), "experiment")
  } else {
    folder <- normalizePath(dirname(experiment$file))
    experiment$file <- file.path(folder, basename(experiment$file))
  }
  experiment
}

run_experiment <- function(command, experiment, options) {
  file <- experiment$file
  if (is.null(file)) {
    scope <- environment()
    settings <- with_files(experiment$settings, "", scope)
    file <- temporary_toml(toml_document(settings), "experiment", scope)
    options$as <- experiment[["place"]] %||% "experiment"
  }
  if (length(experiment$functions) > 0) {
    options$ask <- names(experiment$functions)
  }
  run(command, file, options, functions = experiment$functions)
}
