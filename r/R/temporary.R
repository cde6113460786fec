# Files that pass public things to and from the program. None ever holds a
# trial's rows.

# A path that lasts until the function with the frame `scope` returns.
temporary_path <- function(name, scope) {
  folder <- withr::local_tempdir("ldpwelfare-", .local_envir = scope)
  file.path(folder, name)
}

temporary_toml <- function(text, name, scope) {
  path <- temporary_path(paste0(name, ".toml"), scope)
  writeBin(charToRaw(text), path)
  path
}

temporary_parquet <- function(frame, name, scope) {
  path <- temporary_path(paste0(name, ".parquet"), scope)
  writeBin(frame_bytes(frame), path)
  path
}

# In what the program says, such a file is named by what it holds, as in "the
# protocol", since the user never sees it.
without_temporary_paths <- function(line) {
  folder <- paste0("\\Q", as_utf8(tempdir()), "\\E/+ldpwelfare-[0-9a-f]+/")
  path <- paste0(folder, "([a-z0-9 ]+)[.](toml|parquet)")
  gsub(path, "the \\1", line, perl = TRUE)
}
