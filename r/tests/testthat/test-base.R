test_that("table() is base R's for anything but results", {
  arm <- c("a", "b", NA, "a")
  well <- c(TRUE, FALSE, TRUE, TRUE)
  expect_identical(table(arm), base::table(arm))
  expect_identical(table(arm, well), base::table(arm, well))
  expect_identical(table(results = arm), base::table(results = arm))
  expect_identical(table(exclude = NULL, arm), base::table(arm, exclude = NULL))
  expect_identical(
    table(arm, !well, deparse.level = 2, useNA = "always"),
    base::table(arm, !well, deparse.level = 2, useNA = "always")
  )
  for (x in list(
    mtcars[c("cyl", "am")], list(a = 1:2, b = 3:4), "word", "", character(),
    NULL, NA_character_, factor(1:3), strrep("long", 5000), Sys.Date()
  )) {
    expect_identical(expect_silent(table(x)), base::table(x))
  }
  expect_identical(with(mtcars, table(cyl)), with(mtcars, base::table(cyl)))
  expect_identical(lapply(mtcars, table), lapply(mtcars, base::table))
  expect_error(table(), "nothing to tabulate")
})

test_that("a mistyped folder with one of table()'s options is an error", {
  local_study()
  expect_error(table("typo", format = "latex"), "typo", class = "welfare_error")
  expect_error(table(c("a", "b"), worst = TRUE), class = "welfare_error")
  expect_error(table("typo", where = list(d = 8)), class = "welfare_error")
  arm <- c("a", "b", "a")
  expect_identical(table(arm, format = arm), base::table(arm, format = arm))
})

test_that("sweep() and tabulate() are base R's for arrays and numbers", {
  m <- matrix(1:6, 2)
  expect_identical(sweep(m, 2, 1:3), base::sweep(m, 2, 1:3))
  expect_identical(sweep(STATS = 1:2, 1, x = m), base::sweep(m, 1, 1:2))
  expect_identical(sweep(mtcars, 2, 1:11), base::sweep(mtcars, 2, 1:11))
  local_function <- function(a, b) a * b
  expect_identical(sweep(m, 1, 1:2, "local_function"), m * 1:2)
  expect_identical(sweep(matrix("a"), 1, "b", paste0), "ab")
  expect_identical(tabulate(c(1, 3, 3)), c(1L, 0L, 2L))
  expect_identical(tabulate(nbins = 3, bin = factor(1:2)), c(1L, 1L, 0L))
})

test_that("an argument is evaluated once", {
  count <- new.env()
  count$calls <- 0
  counted <- function(x) {
    count$calls <- count$calls + 1
    x
  }
  table(counted(1))
  sweep(counted(diag(2)), 1, 1)
  tabulate(counted(1))
  expect_identical(count$calls, 3)
})
