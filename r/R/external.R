#' An R function as an estimator
#'
#' Makes an entry for the `estimators` of [sweep()]. The function is called in
#' your own session, one batch at a time, so it can use any variable or package,
#' print, and be debugged as usual. An error in it stops the sweep, and comes
#' back with its class and call. Finished work is kept.
#'
#' @section The batch:
#' `fun` gets a list, and never sees the pattern or the truth.
#'
#' * `baseline`: the baseline sum of each replicate.
#' * `evaluation`: the column sums, in a matrix of `replicates` rows and `d`
#'   columns.
#' * `pilot`: the pilot block's, or `NULL` if it has nobody.
#' * `counts`: the people who named each group, in a matrix of `groups` columns,
#'   or `NULL` with one group.
#' * `baseline_block`, `pilot_block`, `evaluation_block`: the people in each
#'   block.
#' * `delta`: a contrast is estimated by `d * sum / (delta * people)`, and the
#'   baseline by `1/2 + sum / (2 * delta * people)`. With groups, `kappa` takes
#'   its place for the contrasts.
#' * `replicates`, `width`, `n`, `d`, `epsilon`, `level`, `target`, `bounds`,
#'   `groups`, `label` and `seed`.
#'
#' R's generator is set from `seed` before each call, and your own stream is put
#' back after it. An answer must depend on its batch alone.
#'
#' @param fun A function of one batch. It returns an estimate for each
#'   replicate, or a list, data frame or matrix of three columns, in this order:
#'   the estimates, and their intervals' lower and upper ends.
#' @param label What fills the `estimator` column. The default is the function's
#'   name, or `"external"` if it has none.
#' @param version Without one, every sweep does the function's work again. With
#'   one, stored work is reused if a stored batch gets the same answer again.
#'   That is a spot check, so change `version` when the function changes.
#' @param ... The other keys of an `external` estimator: `baseline_share`,
#'   `pilot_share`, `groups`, `private` and `expect_fail`.
#' @return An entry for `estimators`.
#' @examples
#' plug_in <- function(batch) {
#'   weight <- function(people) 1 / (2 * batch$delta * people)
#'   0.5 + weight(batch$baseline_block) * batch$baseline +
#'     weight(batch$evaluation_block) * rowSums(abs(batch$evaluation))
#' }
#' sweep(
#'   grid = list(d = 16, epsilon = 1, n = 1e6), patterns = "ties",
#'   estimators = list("minimax", external(plug_in, version = 1)),
#'   replicates = 200, out = tempfile()
#' )
#' @export
external <- function(fun, label = NULL, version = NULL, ...) {
  name <- substitute(fun)
  label <- label %||% if (is.name(name)) as.character(name) else "external"
  if (!is.function(fun) || !is_string(label)) {
    refuse("external() needs a function, and one string as its `label`")
  }
  structure(
    list(name = "external", label = label, version = version, ...),
    fun = fun, class = "welfare_external"
  )
}

# Reads the numbers that follow a batch's header, and sends the answers.
answer_batch <- function(child, header, functions) {
  batch <- lapply(jsonlite::parse_json(header), function(field) {
    if (is.numeric(field)) as.double(field) else field
  })
  count <- batch$replicates * batch$width
  bytes <- take_output(child, 8 * count)
  if (length(bytes) == 8 * count) {
    batch <- with_sums(batch, readBin(bytes, "double", count))
    answers <- ask(functions[[batch$label]], batch)
    send(child, writeBin(answers, raw()))
  }
}

with_sums <- function(batch, numbers) {
  dim(numbers) <- c(batch$width, batch$replicates)
  columns <- function(before, count) {
    t(numbers[before + seq_len(count), , drop = FALSE])
  }
  c(batch, list(
    baseline = numbers[1, ],
    evaluation = columns(1, batch$d),
    pilot = if (batch$pilot_block > 0) columns(1 + batch$d, batch$d),
    counts = if (batch$groups > 1) columns(1 + batch$d, batch$groups)
  ))
}

# Three numbers for each replicate in turn.
ask <- function(fun, batch) {
  blame <- function(failure) {
    failure$message <- sprintf(
      "`%s` at n = %s, d = %s, epsilon = %s: %s", batch$label,
      number_text(batch$n), number_text(batch$d), number_text(batch$epsilon),
      failure$message
    )
    stop(failure)
  }
  withCallingHandlers(
    withr::with_seed(
      batch$seed, answer_numbers(fun(batch), batch$replicates),
      .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion",
      .rng_sample_kind = "Rejection"
    ),
    error = blame
  )
}

answer_numbers <- function(answer, replicates) {
  columns <- if (is.list(answer)) {
    as.list(answer)
  } else if (is.matrix(answer)) {
    asplit(answer, 2)
  } else {
    list(answer)
  }
  is_column <- function(column) {
    length(column) == replicates && (is.numeric(column) || all(is.na(column)))
  }
  if (!length(columns) %in% c(1, 3) || !all(vapply(columns, is_column, NA))) {
    refuse(
      "it must return a number for each of the batch's ", replicates,
      " replicates, or three columns of them: estimates, lower and upper ends"
    )
  }
  if (length(columns) == 3) {
    check_roles(names(columns))
  }
  ends <- if (length(columns) == 1) list(NaN, NaN)
  as.double(do.call(rbind, c(unname(lapply(columns, as.double)), ends)))
}

# Columns count by their order, so names that say otherwise are refused.
check_roles <- function(names) {
  hints <- c(
    "^est", "^(ci.|conf.)?(lo|lwr)", "^(ci.|conf.)?(up|hi)", "^(se|sd|std.*)$"
  )
  for (role in seq_along(hints)) {
    if (any(grep(hints[role], names, ignore.case = TRUE) != role)) {
      refuse(
        "its columns must be the estimates, the lower ends and the upper ",
        "ends, in that order, and not ", paste(names, collapse = ", ")
      )
    }
  }
}
