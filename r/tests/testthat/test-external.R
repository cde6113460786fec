test_that("the plug-in as a function gives the built-in one's answers", {
  local_study()
  wald <- function(batch) {
    variance <- function(people) 1 / (4 * batch$delta^2 * people)
    radius <- qnorm((1 + batch$level) / 2) * sqrt(
      variance(batch$baseline_block) +
        batch$d * variance(batch$evaluation_block)
    )
    raw <- plug_in(batch)
    data.frame(raw, raw - radius, raw + radius)
  }
  as_matrix <- function(batch) as.matrix(wald(batch))
  results <- quietly(sweep(
    grid = list(d = c(3, 3000), epsilon = 1, n = 1e10), replicates = 300,
    patterns = list(kind = "ramp", sigmas = 2),
    estimators = list(
      list(name = "plug-in", baseline_share = 0.25),
      external(wald, baseline_share = 0.25),
      external(as_matrix, baseline_share = 0.25),
      external(plug_in, baseline_share = 0.25)
    )
  ))
  rows <- split(replicates(results), ~estimator)
  columns <- c("raw_estimate", "ci_lower", "ci_upper")
  expected <- c(rows$`plug-in`[columns])
  expect_equal(c(rows$wald[columns]), expected, tolerance = 1e-12)
  expect_equal(c(rows$as_matrix[columns]), expected, tolerance = 1e-12)
  expect_identical(rows$plug_in$raw_estimate, rows$wald$raw_estimate)
  expect_identical(unique(rows$plug_in$covered), NA)
})

test_that("a batch holds the sums that draws() gives", {
  local_study()
  seen <- new.env()
  keep <- function(batch) {
    seen[[batch$label]] <- batch
    numeric(batch$replicates)
  }
  results <- quietly(small(replicates = 2, estimators = list(
    external(keep, "piloted", pilot_share = 0.2),
    external(keep, "grouped", groups = 2)
  )))
  sums <- quietly(draws(results))
  second <- function(label, block) {
    is_wanted <- sums$estimator == label & sums$block == block
    sums$sum[is_wanted & sums$replicate == 1]
  }
  expect_identical(seen$piloted$baseline[2], second("piloted", "baseline"))
  expect_identical(seen$piloted$pilot[2, ], second("piloted", "pilot"))
  expect_identical(
    seen$grouped$evaluation[2, ], second("grouped", "evaluation")
  )
  expect_identical(seen$grouped$counts[2, ], second("grouped", "groups"))
  expect_null(seen$piloted$counts)
  expect_null(seen$grouped$pilot)
})

test_that("work is reused only with a version, and the same answers", {
  local_study()
  shift <- 0
  shifted <- function(batch) plug_in(batch) + shift
  again <- function(...) {
    said(small(estimators = external(shifted, ...), name = "experiment"))
  }
  again()
  expect_match(again(), "no `version`.* 50 replicates drawn")
  again(version = 1)
  expect_match(again(version = 1), " 0 replicates drawn")
  shift <- 0.01
  expect_match(again(version = 1), "differently.* 50 replicates drawn")
  expect_match(again(version = 2), " 50 replicates drawn")
  from_file <- said(sweep(
    "results/experiment/experiment.toml",
    functions = list(shifted = shifted)
  ))
  expect_match(from_file, " 0 replicates drawn")
})

test_that("random numbers follow the batch's seed, and spare the user's", {
  local_study()
  noisy <- function(batch) {
    cat("chatter\n")
    plug_in(batch) + rnorm(batch$replicates, sd = 0.01)
  }
  estimates <- function(out, threads) {
    expect_output(results <- quietly(small(
      estimators = external(noisy), replicates = 9000, out = out,
      threads = threads
    )), "chatter")
    replicates(results)$raw_estimate
  }
  withr::local_seed(1)
  first <- estimates("a", 1)
  expect_identical(anyDuplicated(first), 0L)
  withr::local_seed(2, .rng_kind = "L'Ecuyer-CMRG")
  before <- .Random.seed
  expect_identical(estimates("b", 3), first)
  expect_identical(.Random.seed, before)
})

test_that("a function's error comes back with its class and call", {
  local_study()
  inner <- function() {
    stop(errorCondition("no root", class = "mine", call = sys.call()))
  }
  failure <- expect_error(
    small(estimators = external(function(batch) inner(), "solver")),
    "`solver` at n = 1000000, d = 4, epsilon = 1: no root",
    class = "mine"
  )
  expect_identical(conditionCall(failure), quote(inner()), ignore_attr = TRUE)
  expect_s3_class(quietly(small()), "welfare_results")
})

test_that("an answer that cannot be right is refused", {
  local_study()
  refused <- function(fun, words) {
    expect_error(quietly(small(estimators = external(fun))), words)
  }
  refused(function(batch) 0.5, "a number for each")
  refused(function(batch) NULL, "a number for each")
  refused(function(batch) factor(batch$baseline), "a number for each")
  refused(function(batch) batch$evaluation, "three columns")
  refused(function(batch) rep(NA, batch$replicates), "not finite")
  refused(function(batch) cbind(plug_in(batch), 1, 0), "crossed")
  twins <- list(external(plug_in, "a"), external(identity, "a"))
  expect_error(small(estimators = twins), "two functions have the label `a`")
})

test_that("names that contradict the columns' order are refused", {
  local_study()
  named <- function(...) {
    fun <- function(batch) {
      lapply(list(...), rep, batch$replicates)
    }
    quietly(small(estimators = external(fun)))
  }
  expect_error(named(lower = 0.4, estimate = 0.5, upper = 0.6), "that order")
  expect_error(named(mean = 0.5, se = 0.1, p = 0.6), "that order")
  sound <- named(estimate = 0.5, lower = 0.4, upper = 0.6)
  expect_identical(sound$summary$coverage, 1)
})
