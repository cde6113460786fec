# Three commands have the names of base functions. Each hands base R the calls
# that are meant for it.

# Calls a base function as if from `caller`, where `base::sweep` looks up a
# `FUN` that is given by name. No argument is evaluated a second time.
base_function <- function(name, caller) {
  forward <- function(...) NULL
  body(forward) <- bquote(.(call("::", quote(base), as.name(name)))(...))
  environment(forward) <- caller
  forward
}

# The argument with this name, or else the first with none, or else `NULL`.
leading_argument <- function(name, arguments) {
  names <- names(arguments) %||% character(length(arguments))
  places <- c(which(names == name), which(names == ""))
  if (length(places) > 0) arguments[[places[1]]]
}
