library(testthat)
library(ldpwelfare)

test_check("ldpwelfare")
