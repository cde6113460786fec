settings <- list(
  epsilon = 4, expected_participants = 8000,
  treatment = list(column = "the_arm", treated = "NA", control = "007"),
  outcome = list(column = "well", success = TRUE, failure = FALSE, skip = NA),
  stratum = list(
    list(column = "site", levels = c("\u00e9", "a,\"b\"")),
    list(column = "age", cuts = 0.3, levels = NA)
  )
)

# The treatment helps at the first site and harms at the second. The ages are
# on either side of the cut by one bit.
trial <- withr::with_seed(1, local({
  rows <- expand.grid(
    the_arm = c("007", "NA"), age = c(0.3 - 2^-54, 0.3, NA),
    site = c("\u00e9", "a,\"b\""), person = 1:700
  )
  is_suited <- (rows$the_arm == "NA") == (rows$site == "\u00e9")
  rows$well <- runif(nrow(rows)) < ifelse(is_suited, 0.8, 0.2)
  rows$well[1:12] <- NA
  rows$day <- as.Date("2020-01-01")
  rows$notes <- as.list(rows$person)
  rows
}))

test_that("tabulate() agrees with base R on factors, logicals and NA", {
  skip_if_not_installed("tibble")
  expect_match(
    said(population <- tabulate(settings, tibble::as_tibble(trial))),
    "12 for well"
  )
  cells <- list(addNA(trial$age >= 0.3), trial$site, trial$the_arm)
  means <- tapply(trial$well, cells, mean, na.rm = TRUE)
  expect_equal(c(population$control, population$treated), c(means))
  expect_identical(population$n_treated, rep(699, 6))
  expect_identical(
    risk(1e5, epsilon = 1, patterns = population, bounds = "any")$d, 6
  )
})

test_that("a protocol is the same from settings, a file and itself", {
  local_study()
  design <- do.call(protocol, settings)
  writeLines(design$toml, "a b.toml", useBytes = TRUE)
  utf16 <- iconv(design$toml, "UTF-8", "UTF-16", toRaw = TRUE)[[1]]
  writeBin(utf16, "wide.toml")
  for (same in list("a b.toml", "wide.toml", design)) {
    expect_identical(protocol(protocol(same))$fingerprint, design$fingerprint)
  }
  expect_identical(design$d, 6)
  expect_identical(
    capture.output(design), command_lines("protocol", "a b.toml")
  )
  expect_identical(
    plan(protocol = design, rmse = 0.1), plan(protocol = "a b.toml", rmse = 0.1)
  )
  design$epsilon <- 1
  expect_error(privatize(design, trial), "cannot be edited")
})

test_that("estimates from a frame are the command's from a file", {
  local_study()
  for (channel in c("hadamard", "signs")) {
    design <- protocol(c(settings, channel = channel))
    writeLines(design$toml, "protocol.toml", useBytes = TRUE)
    reports <- quietly(privatize(design, trial))
    expect_identical(dim(reports), c(8388L, 4L))
    write.csv(reports, "reports.csv", row.names = FALSE)
    words <- c("estimate", "protocol.toml", "reports.csv")
    result <- estimate(design, reports)
    expect_identical(capture.output(result), command_lines(words))
    theirs <- jsonlite::parse_json(command(words, "--json")$stdout)
    expect_identical(result$estimate, theirs$estimate)
    pooled <- estimate(design, list(reports[1:5000, ], "reports.csv"))
    expect_identical(pooled$estimate, result$estimate)
    expect_identical(pooled$repeats, 5000)
    expect_equal(
      quietly(estimate(design, reports, strata = TRUE)),
      read.csv(text = command_lines(words, "--strata"), encoding = "UTF-8")
    )
  }
})

test_that("a score has columns in its own units", {
  settings$outcome <- list(column = "person", range = c(0, 1000))
  result <- estimate(settings, quietly(privatize(settings, trial)))
  expect_equal(result$score_estimate, 1000 * result$estimate)
})

test_that("a frame's rows are in no file while the program runs", {
  local_study()
  trial$name <- "a participant's name"
  expect_length(grepRaw("participant's name", frame_bytes(trial)), 1)
  seen <- new.env()
  search <- function(note) {
    for (path in list.files(tempdir(), recursive = TRUE, full.names = TRUE)) {
      bytes <- readBin(path, "raw", file.size(path))
      seen[[path]] <- length(grepRaw("participant's name", bytes)) > 0
    }
    invokeRestart("muffleMessage")
  }
  withCallingHandlers(privatize(settings, trial), message = search)
  expect_gt(length(seen), 0)
  expect_false(any(unlist(as.list(seen))))
  expect_false(any(file.exists(grep("parquet$", names(seen), value = TRUE))))
})

test_that("bad data are refused, and reports are never overwritten", {
  local_study()
  refused <- function(work, words) {
    expect_error(quietly(work), words, class = "welfare_error")
  }
  one_arm <- trial[trial$the_arm == "NA", ]
  refused(privatize(settings, one_arm), "contradict")
  quietly(privatize(settings, one_arm, "out.csv", allow_unbalanced = TRUE))
  refused(privatize(settings, trial, out = "out.csv"), "exists already")
  refused(privatize(settings, trial[0, ]), "no participants")
  refused(privatize(settings, trial[-1]), "the_arm")
  refused(privatize(settings, data.frame()), "no column")
  refused(protocol(epsilon = 1, stratun = 1), "^the protocol: .*`stratum`")
  refused(estimate(settings, trial), "^the reports in frame 1: ")
  refused(privatize(trial, settings), "protocol comes first")
  # The program ends before it has read this.
  refused(privatize(settings, trial[rep(1:100, 5000), ], shet = 1), "--sheet")
  trial$site[20] <- NA
  refused(tabulate(settings, trial), "row 20, column `site`: the empty value")
})

test_that("two columns with one name are refused only if they are read", {
  design <- protocol(
    epsilon = 1, expected_participants = 100,
    treatment = list(column = "arm", treated = 1, control = 0),
    outcome = list(column = "y", success = 1, failure = 0),
    stratum = list(column = "age", cuts = 65)
  )
  trial <- data.frame(arm = 1, y = 1, age = 30, x = 1)
  expect_error(tabulate(design, cbind(trial, age = 80L)), "two columns")
  counted <- quietly(tabulate(design, cbind(trial, x = 2L, x = "a")))
  expect_identical(counted$n_treated, c(1, 0))
})
