test_that("frames hold the command's JSON, and print as its text", {
  local_study()
  quietly(small(out = "a"))
  calls <- list(
    "risk --n 1e7 --d 16 --epsilon 1 --level 0.8" =
      risk(n = 1e7, d = 16, epsilon = 1, level = 0.8),
    "plan --d 4 --epsilon 1 --length 0.1" = plan(4, 1, length = 0.1),
    "bounds --log-factor 50 --d-power 2 --log-power -1" = bounds(50, 2, -1),
    "check a" = check("a"),
    "rates a --rival rho,L=0.5" = rates("a", rival = "rho,L=0.5")
  )
  for (line in names(calls)) {
    words <- strsplit(line, " ")[[1]]
    frame <- calls[[line]]
    expect_identical(capture.output(frame), command_lines(words))
    objects <- command_lines(words, "--json")
    expect_identical(nrow(frame), length(objects))
    scalars <- Filter(is.atomic, jsonlite::parse_json(objects[1]))
    expect_equal(c(frame[1, names(scalars)]), scalars, tolerance = 0)
  }
})

test_that("a frame that is changed prints what it now holds", {
  risks <- risk(n = 1e7, d = 16, epsilon = 1)
  risks$predicted_mse <- 12345
  expect_output(print(risks), "12345")
})

test_that("tables, figures and the report are the command's", {
  local_study()
  results <- quietly(small(estimators = c("minimax", "plug-in"), out = "a"))
  other <- quietly(small(estimators = "tapered", out = "b"))
  csv <- command_lines("table", "a", "b", "--format=csv", "--versus=plug-in")
  expect_equal(
    table(list(results, other), versus = "plug-in"), read.csv(text = csv)
  )
  expect_identical(
    capture.output(table(c("a", "b"), format = "latex", worst = TRUE)),
    command_lines("table", "a", "b", "--format", "latex", "--worst")
  )
  paths <- quietly(figures(results, out = "drawn", format = c("svg", "pdf")))
  expect_setequal(paths, list.files("drawn", full.names = TRUE))
  expect_setequal(tools::file_ext(paths), c("svg", "pdf"))
  expect_match(readLines(report(results), n = 1), "html", ignore.case = TRUE)
})

test_that("a table takes conditions, columns and a pivot", {
  local_study()
  labels <- c(awkward, "a", "b", "a,b")
  entry <- function(label) list(name = "plug-in", label = label)
  results <- quietly(small(estimators = lapply(labels, entry), out = "r"))
  for (label in labels) {
    kept <- table(results, where = list(estimator = label))
    expect_identical(kept$estimator, label)
  }
  where <- list(
    estimator = factor(c("a", "b")), n = 1e6, expect_fail = NA, private = TRUE
  )
  csv <- command_lines(
    "table", "r", "--format=csv", "--where=estimator=a,b", "--columns=t,mse",
    "--pivot=estimator"
  )
  for (given in list(where, "estimator=a,b")) {
    expect_equal(
      table("r", where = given, columns = c("t", "mse"), pivot = "estimator"),
      read.csv(text = csv)
    )
  }
  expect_warning(table("r", columns = "mse"), "differ in `estimator`")
  expect_error(table("r", where = list(d = NULL)), "no value for `d`")
  expect_error(table("r", where = list(4)), "must name its columns")
})

test_that("figures take names, conditions and a style", {
  local_study()
  results <- quietly(small(estimators = c("minimax", "plug-in"), out = "a"))
  style <- list(
    font_size = 9, estimator = list(list(label = "minimax", name = "Our_rule")),
    figure = list(list(name = "coverage", y = c(0.5, 1)))
  )
  path <- figures(
    results,
    format = "csv", only = "coverage", where = list(estimator = "minimax"),
    style = style
  )
  expect_identical(basename(path), "coverage.csv")
  plotted <- read.csv(path)
  plotted <- plotted[plotted$panel == 1, ]
  expect_equal(plotted$y[plotted$kind == "frame"], c(0.5, 1))
  expect_match(plotted$series[plotted$kind == "points"], "^Our_rule")
  expect_error(figures(results, style = list(widht = 89)), "`width`")
})

test_that("a failed check is a warning, and says so in its value", {
  local_study()
  wrong <- function(batch) matrix(0.7, batch$replicates, 3)
  results <- quietly(small(estimators = external(wrong)))
  expect_warning(verdicts <- check(results), class = "welfare_warning")
  expect_false(attr(verdicts, "passed"))
  expect_true("fail" %in% verdicts$verdict)
})

test_that("bad input is an error with the program's message", {
  local_study()
  refused <- function(work, words) {
    expect_error(quietly(work), words, class = "welfare_error")
  }
  refused(small(replicate_count = 3), "unknown key `replicate-count`")
  refused(small(estimators = "minimaks"), "minimax")
  refused(small(seed = NA), "`seed` must be")
  refused(small(level = Inf), "finite")
  refused(small(estimators = list(plug_in)), "wrap it in external")
  refused(small(estimators = c("minimax", external(plug_in))), "list\\(\\)")
  refused(small(seed = globalenv()), "class environment")
  refused(sweep("missing.toml"), "^missing.toml")
  refused(sweep("a.toml", seed = 1), "not both")
  refused(sweep(), "`grid` is missing")
  refused(risk(n = 1.5, d = 2, epsilon = 1), "whole number.*1e6$")
  refused(risk(n = 1e5, d = 2, epsilon = 1, levl = 1), "--level")
  refused(risk(n = 1e5, d = 2, epsilon = numeric()), "`epsilon` is empty")
  refused(risk(1e5, 2, 1, external(plug_in)), "only in a sweep")
  refused(sweep(list(seed = 1), seed = 2), "duplicate")
  refused(check("nowhere"), "nowhere")
  refused(check(mtcars), "`results` must be")
  expect_length(list.files(), 0)
})

test_that("a missing program says how to get it", {
  found <- welfare_program()
  withr::local_options(ldpwelfare.program = NULL)
  withr::local_envvar(WELFARE_PROGRAM = "/nowhere/welfare")
  expect_error(bounds(50, 2), "cargo install --locked --path crates/cli")
  withr::local_options(ldpwelfare.program = found)
  expect_identical(bounds(50, 2)$log_factor, 50)
})

test_that("several values where one is taken point to sweep()", {
  expect_error(risk(n = 1e5, d = c(8, 16), epsilon = 1), "`d` takes one value")
  expect_error(plan(d = 8, epsilon = 1:2, rmse = 0.1), "`sweep` takes several")
})
