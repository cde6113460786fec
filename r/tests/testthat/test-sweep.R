experiment_text <- "
seed = 5
replicates = %d
estimators = ['minimax', { name = 'plug-in', expect-fail = ['coverage'] }]
patterns = ['ties', { kind = 'constant', sigmas = [0.1, 2] }]
grid = { d = [3, 40], epsilon = 0.7, n = 1e7 }
"

same_experiment <- function(replicates, out) {
  sweep(
    seed = 5, replicates = replicates, out = out,
    estimators = list(
      "minimax", list(name = "plug-in", expect_fail = "coverage")
    ),
    patterns = list("ties", list(kind = "constant", sigmas = c(0.1, 2))),
    grid = list(d = c(3, 40), epsilon = 0.7, n = 1e7)
  )
}

by_command <- function(replicates, out) {
  writeLines(sprintf(experiment_text, replicates), "mine.toml")
  command("sweep", "mine.toml", "--out", out)
}

test_that("R and the command give the same bits, and resume each other", {
  local_study()
  printed <- by_command(200, "whole/mine")$stdout
  whole <- open_results("whole/mine")
  expect_identical(nrow(replicates(whole)), 2400L)

  by_command(100, "first/mine")
  expect_match(
    said(resumed <- same_experiment(200, "first/mine")),
    "1,200 replicates drawn and 1,200 reused"
  )
  quietly(same_experiment(100, "second/mine"))
  expect_match(
    by_command(200, "second/mine")$stderr,
    "1,200 replicates drawn and 1,200 reused"
  )
  for (other in list(resumed, open_results("second/mine"))) {
    expect_identical(other$summary, whole$summary)
    expect_identical(replicates(other), replicates(whole))
    expect_identical(paste0(capture_output(print(other)), "\n"), printed)
  }
  again <- command("sweep", "first/mine/experiment.toml", "--out", "first/mine")
  expect_match(again$stderr, " 0 replicates drawn")
})

test_that("replicates have plain columns, and add up to the summary", {
  local_study()
  results <- quietly(sweep(
    grid = list(d = 4, epsilon = 2, n = c(1e5, 2^53)), replicates = 300,
    estimators = list("minimax", external(plug_in)), patterns = "ties"
  ))
  rows <- replicates(results)
  expect_identical(class(rows), "data.frame")
  expect_identical(rows$replicate, rep(0:299 + 0, 4))
  expect_identical(unique(rows$n), c(1e5, 2^53))
  expect_identical(unique(rows$regime), NA_character_)
  means <- function(column) colMeans(matrix(column, 300))
  expect_equal(means(rows$squared_error) / results$summary$mse, rep(1, 4))
  expect_equal(means(rows$covered), results$summary$coverage)

  unlink(file.path(results$folder, "replicates"), recursive = TRUE)
  expect_error(quietly(replicates(results)), "run the sweep")
  expect_identical(nrow(replicates(quietly(small(replicates = 0)))), 0L)
})

test_that("numbers keep every bit, to the program and back", {
  local_study()
  epsilon <- sort(c(0.1 + 0.2, 1 / 3, exp(-5), 1 - 2^-53, 0.1))
  n <- c(2^31 + 1, 2^53 - 1)
  withr::local_options(OutDec = ",", scipen = -9, digits = 3)
  summary <- quietly(sweep(
    grid = list(d = 2, epsilon = epsilon, n = n), patterns = "ties",
    replicates = 0
  ))$summary
  expect_identical(unique(summary$epsilon), epsilon)
  expect_identical(unique(summary$n), n)
  risks <- risk(n = n[2], d = 2, epsilon = epsilon[4], patterns = "ties")
  row <- summary[summary$n == n[2] & summary$epsilon == epsilon[4], ]
  expect_identical(c(risks), c(row[names(risks)]))
  expect_identical(risk(n = 1e5, d = 2, epsilon = 2)$regime, NA_character_)
  expect_identical(risk(n = 1e5, d = 2, epsilon = 2)$rho, NA_real_)
})

test_that("labels and paths stay text, in any locale", {
  for (locale in c(Sys.getlocale("LC_CTYPE"), "C")) {
    local_study()
    withr::local_locale(c(LC_CTYPE = locale))
    entries <- lapply(awkward, function(x) list(name = "minimax", label = x))
    out <- "-a \"b\" \u00e9"
    results <- quietly(small(estimators = entries, out = out))
    expect_identical(results$summary$estimator, awkward)
    expect_identical(unique(replicates(out)$estimator), awkward)
    expect_identical(table(out, versus = "--help")$estimator, awkward)
    expect_identical(unique(check(results)$estimator), awkward)
    expect_identical(risk(1e5, 2, 1, entries)$estimator, awkward)
    expect_true(all(file.exists(quietly(figures(out)))))
    functions <- lapply(awkward, external, fun = plug_in)
    results <- quietly(small(estimators = functions, out = "functions"))
    expect_identical(results$summary$estimator, awkward)
  }
})

test_that("a pattern may be a data frame, or a path from the working folder", {
  local_study()
  strata <- data.frame(theta = c(0.1, -1 / 3, 0, 0.2))
  writeLines(c("theta", sprintf("%.17g", strata$theta)), "strata.csv")
  file <- list(kind = "file", path = "strata.csv", label = "file(frame 1)")
  from_file <- quietly(small(patterns = file, out = "a"))
  from_frame <- quietly(small(patterns = list(strata), out = "b"))
  expect_identical(from_frame$summary, from_file$summary)
  expect_equal(from_frame$summary$truth, 0.5 + mean(abs(strata$theta)) / 2)
  expect_match(said(small(patterns = strata, out = "a")), " 0 replicates drawn")
  both <- risk(1e6, epsilon = 1, patterns = list(strata, strata / 2))
  expect_identical(both$pattern, c("file(frame 1)", "file(frame 2)"))

  withr::local_dir("b")
  row <- replicates(from_file)[8, ]
  again <- replay(
    from_file, cell = row$cell, estimator = "minimax", replicate = 7
  )
  expect_identical(again$estimate, row$estimate)
  sums <- quietly(draws(from_frame))
  is_seventh <- sums$replicate == 7 & sums$block == "evaluation"
  expect_identical(sums$sum[is_seventh], again$evaluation_sums[[1]])
})

test_that("grids may be a data frame, and shards and dry runs work", {
  local_study()
  grid <- data.frame(d = c(2, 4), epsilon = c(1, 0.5), n = 1e5)
  part <- function(...) quietly(sweep(list(grid = grid), out = "a", ...))
  expect_output(print(part(dry_run = TRUE)), "least-favourable")
  expect_false(dir.exists("a"))
  state <- part(shard = "0/2")
  expect_identical(state$missing_shards, list(1))
  expect_identical(c(state$rows, state$replicates), c(4, 8000))
  expect_error(quietly(check("a")), "unfinished", class = "welfare_error")
  expect_error(open_results("a"), "unfinished")
  expect_error(replicates("a"), "unfinished")
  expect_identical(part()$summary$epsilon, c(1, 1, 0.5, 0.5))
})

test_that("results are not mistaken for those that replace them", {
  local_study()
  first <- quietly(small(name = "a", seed = 1))
  quietly(small(name = "a", seed = 1))
  expect_identical(nrow(replicates(first)), 50L)
  quietly(small(name = "a", seed = 2))
  expect_error(replicates(first), "no longer holds these results")
  expect_error(table(first), "no longer holds these results")
})

test_that("an interrupt stops the program, and keeps its work", {
  skip_on_os("windows")
  local_study()
  withr::local_options(ldpwelfare.progress = TRUE)
  long <- function() {
    sweep(
      grid = list(d = 2^14, epsilon = 1, n = 1e12), replicates = 1e7,
      patterns = "ties", threads = 1, out = "a"
    )
  }
  press <- function(note) {
    is_under_way <- grepl("%, .* left", conditionMessage(note))
    if (is_under_way && status("a")$replicates_done > 0) {
      tools::pskill(Sys.getpid(), tools::SIGINT)
    }
    invokeRestart("muffleMessage")
  }
  outcome <- tryCatch(
    withCallingHandlers(long(), message = press),
    interrupt = function(condition) "interrupted"
  )
  expect_identical(outcome, "interrupted")
  done <- status("a")$replicates_done
  expect_gt(done, 0)
  expect_lt(done, 1e7)
  # A program that still ran would hold the folder's lock.
  expect_s3_class(quietly(small(out = "a")), "welfare_results")
})

test_that("sweeps with no name get folders of their own", {
  local_study()
  folder <- function(d) {
    quietly(sweep(grid = list(d = d, epsilon = 1, n = 1e4)))$folder
  }
  expect_false(folder(4) == folder(5))
  expect_identical(folder(4), folder(4))
})
