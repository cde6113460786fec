#' Predict risk, without simulation
#'
#' Gives each estimator's risk and interval radius, and the lower bounds.
#'
#' @param n The number of participants.
#' @param d The number of strata. A pattern from a table can set it.
#' @param epsilon Each person's privacy budget.
#' @param estimators,patterns As for [sweep()]. The defaults are `"minimax"` and
#'   `"least-favourable"`.
#' @param ... Further options of the command: `groups`, `level`, `target`,
#'   `bounds` and `treatment_probability`.
#' @return A data frame with the computed columns of a sweep's summary, which
#'   prints as the command's text.
#' @examples
#' risks <- risk(
#'   n = 1e7, d = 256, epsilon = 1, estimators = c("minimax", "plug-in"),
#'   patterns = list(kind = "constant", sigmas = c(1, 2))
#' )
#' risks
#' risks$predicted_mse
#' @export
risk <- function(n, d = NULL, epsilon, estimators = NULL, patterns = NULL,
                 ...) {
  scope <- environment()
  options <- c(
    one_value_each(n = n, d = d, epsilon = epsilon, ...),
    list(
      estimator = built_in(estimators, scope),
      pattern = with_files(patterns, "patterns", scope)
    )
  )
  run_for_frame("risk", NULL, options)$frame
}

#' Find the least n that guarantees a precision
#'
#' Give `d` and `epsilon` or a `protocol`, and one of `rmse`, `length` and
#' `personalising`.
#'
#' @inheritParams risk
#' @param d The number of strata.
#' @param protocol A [protocol()], or its path or settings.
#' @param rmse The root of the worst-case mean squared error.
#' @param length The length of the interval.
#' @param personalising The least worth of personalising that the trial is to
#'   tell from 0.
#' @param ... Further options of the command: `power`, `interval`, `groups`,
#'   `level`, `target`, `bounds` and `treatment_probability`.
#' @return A data frame of one row, which prints as the command's text.
#' @examples
#' plan(d = 16, epsilon = 1, length = 0.1)$n
#' @export
plan <- function(d = NULL, epsilon = NULL, ..., protocol = NULL, rmse = NULL,
                 length = NULL, personalising = NULL) {
  options <- one_value_each(
    d = d, epsilon = epsilon, rmse = rmse, length = length,
    personalising = personalising, ...
  )
  if (!is.null(protocol)) {
    options$protocol <- protocol_file(protocol, environment())
  }
  run_for_frame("plan", NULL, options)$frame
}

#' Bound the minimax risk at any size
#'
#' Bounds the risk and the honest length along `t = scale * d^d_power *
#' L^log_power`, in the normal limit.
#'
#' @param log_factor `L = log(e * d)`, from 2 to 1e6.
#' @param d_power,log_power The powers of d and of L in t. The second is 0 by
#'   default.
#' @param scale The constant factor of t. The default is 1.
#' @param epsilon The privacy budget. The default, and the most, is 1.
#' @param ... Further options of the command, such as `threads`.
#' @return A data frame of one row, which prints as the command's text.
#' @examples
#' bounds(log_factor = 1e6, scale = 16, d_power = 2, log_power = 1)
#' @export
bounds <- function(log_factor, d_power, log_power = NULL, scale = NULL,
                   epsilon = NULL, ...) {
  options <- one_value_each(
    log_factor = log_factor, d_power = d_power, log_power = log_power,
    scale = scale, epsilon = epsilon, ...
  )
  run_for_frame("bounds", NULL, options)$frame
}
