#' Welfare under local privacy, from R
#'
#' Each function runs the command of the `welfare` program that has its name.
#' The program does all the statistics and judges all the input, so results are
#' the same to the bit as the command's. Its manual is in the `docs` folder of
#' the repository.
#'
#' @section Settings:
#' Arguments are named after the program's keys and options, with underscores
#' for hyphens. A named list is a TOML table, and a vector or an unnamed list is
#' a TOML list. `NULL` leaves the program's default. Relative paths start from
#' the working directory, and those in a TOML file from that file's folder.
#'
#' @section Values:
#' Every number is a double, which holds whole numbers up to 2^53. A value that
#' does not exist is `NA`. Many data frames print as the program's own text
#' until they are changed; `as.data.frame()` shows their columns.
#'
#' @section Conditions:
#' Input that the program refuses is an error of class `welfare_error`, with the
#' program's message. Its warnings have class `welfare_warning`, and its notes
#' and progress are messages.
#'
#' @section Base functions:
#' [sweep()], [table()] and [tabulate()] mask functions of base R, and hand them
#' every call that was meant for them.
#'
#' @keywords internal
"_PACKAGE"
