# Turns the program's standard error into messages, warnings and an error.

# `hear` takes each line. `finish` takes the exit status, signals what was held
# back, and returns the notes. Warnings wait until then, since a handler that
# caught one would stop the work.
new_listener <- function() {
  said <- new.env()
  said$shown <- 0

  # Each line of progress is written over the last.
  show <- function(text) {
    blanks <- strrep(" ", max(0, said$shown - nchar(text)))
    message("\r", text, blanks, if (!nzchar(text)) "\r", appendLF = FALSE)
    said$shown <- nchar(text)
  }
  clear <- function() {
    if (said$shown > 0) show("")
  }
  hear <- function(line) {
    if (length(said$error) > 0 || startsWith(line, "error: ")) {
      said$error <- c(said$error, line)
    } else if (startsWith(line, "warning: ")) {
      said$warnings <- c(said$warnings, sub("^warning: ", "", line))
    } else if (startsWith(line, "progress: ")) {
      show(sub("^progress: ", "", line))
    } else if (nzchar(line)) {
      clear()
      said$notes <- c(said$notes, line)
      message(line)
    }
  }
  finish <- function(status) {
    clear()
    if (length(said$error) > 0) {
      refuse(error_message(said$error))
    }
    # 1 is a verdict on the results, which the caller reports.
    if (!status %in% 0:1) {
      refuse("the welfare program ended with status ", status)
    }
    lapply(said$warnings, warn)
    said$notes
  }
  list(hear = hear, clear = clear, finish = finish)
}

# The advice on how to type a command does not apply in R.
error_message <- function(lines) {
  is_advice <- cumsum(grepl("^(Usage: |For more information)", lines)) > 0
  trimws(sub("^error: ", "", paste(lines[!is_advice], collapse = "\n")))
}

# Whether someone is watching. Otherwise the program logs a line now and then.
shows_progress <- function() {
  isTRUE(getOption("ldpwelfare.progress", interactive()))
}
