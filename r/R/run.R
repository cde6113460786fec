# Runs the program once, and passes on what it says.

# How long one wait for the program lasts, in milliseconds.
patience <- 200
# How long an interrupted program gets to tidy up, in milliseconds.
farewell <- 5000

# Returns the program's `output`, whether it `passed`, and its `notes`.
#
# `input` is bytes for its standard input. `functions` are the estimators that
# it may ask, by label.
run <- function(command, operands = NULL, options = list(), input = NULL,
                functions = list()) {
  child <- start_child(command_line(command, operands, options))
  listener <- new_listener()
  on.exit({
    stop_child(child)
    listener$clear()
  })
  if (!is.null(input)) {
    send(child, input)
  }
  if (length(functions) == 0) {
    close(child$input)
  }
  while (!is.null(lines <- next_lines(child))) {
    for (line in lines) {
      if (length(functions) > 0 && startsWith(line, "batch: ")) {
        answer_batch(child, sub("^batch: ", "", line), functions)
      } else {
        listener$hear(without_temporary_paths(line))
      }
    }
  }
  child$process$wait()
  status <- child$process$get_exit_status()
  notes <- listener$finish(status)
  list(output = text_of(child$output), passed = status == 0, notes = notes)
}

# The running program. `output` holds the pieces of standard output that nobody
# has taken, and `unended` the start of a line of standard error.
start_child <- function(words) {
  # Writes to it block, so that large data need no loop here.
  pipe <- processx::conn_create_pipepair(nonblocking = c(FALSE, FALSE))
  on.exit(close(pipe[[2]]))
  # processx draws a random name for each process.
  process <- withr::with_preserve_seed(processx::process$new(
    welfare_program(), words,
    stdin = pipe[[2]], stdout = "|", stderr = "|", poll_connection = FALSE
  ))
  list2env(list(
    process = process, input = pipe[[1]], output = list(), unended = raw()
  ))
}

# A signal makes the program end its own children and remove unfinished files.
stop_child <- function(child) {
  if (child$process$is_alive()) {
    child$process$interrupt()
    child$process$wait(farewell)
    child$process$kill()
  }
  close(child$input)
  close(child$process$get_output_connection())
  close(child$process$get_error_connection())
}

# A write fails only if the program has ended, and then its own message says
# why.
send <- function(child, bytes) {
  tryCatch(
    while (length(bytes) > 0) {
      bytes <- processx::conn_write(child$input, bytes)
    },
    error = function(broken) NULL
  )
}

text_of <- function(pieces) {
  text <- rawToChar(as.raw(unlist(pieces)))
  Encoding(text) <- "UTF-8"
  text
}

# Waits for whole lines of standard error, and meanwhile keeps the output.
# Returns `NULL` once both have ended.
next_lines <- function(child) {
  process <- child$process
  repeat {
    open <- c(
      if (process$is_incomplete_output()) list(process$get_output_connection()),
      if (process$is_incomplete_error()) list(process$get_error_connection())
    )
    if (length(open) == 0) {
      return(NULL)
    }
    processx::poll(open, patience)
    child$output[[length(child$output) + 1]] <- process$read_output_bytes()
    bytes <- c(child$unended, process$read_error_bytes())
    is_ended <- seq_along(bytes) <= max(0, which(bytes == charToRaw("\n")))
    child$unended <- bytes[!is_ended]
    if (any(is_ended)) {
      return(strsplit(text_of(bytes[is_ended]), "\n", fixed = TRUE)[[1]])
    }
  }
}

# Takes all the output, once it has so many bytes or has ended.
take_output <- function(child, count) {
  connection <- child$process$get_output_connection()
  pieces <- child$output
  child$output <- list()
  held <- sum(lengths(pieces))
  while (held < count && processx::conn_is_incomplete(connection)) {
    piece <- processx::conn_read_bytes(connection)
    if (length(piece) == 0) {
      processx::poll(list(connection), patience)
    }
    pieces[[length(pieces) + 1]] <- piece
    held <- held + length(piece)
  }
  unlist(pieces)
}
