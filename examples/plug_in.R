# The plug-in and its Wald interval in base R, as a program for `welfare sweep`.
# docs/estimators.md has the protocol.

# The line of JSON that opens a batch, as a list. It holds only numbers and
# plain words, so it needs no package.
parse_batch <- function(line) {
  fields <- strsplit(gsub('[{}" ]', "", line), ",")[[1]]
  values <- lapply(sub(".*:", "", fields), type.convert, as.is = TRUE)
  setNames(values, sub(":.*", "", fields))
}

# `sums` has a column for each replicate, and so has the answer: the raw
# estimate and the interval's two ends.
plug_in <- function(batch, sums) {
  stopifnot(batch$target != "ate")
  # What one sign adds to the estimate, and the variance of a block of them.
  weight <- function(people) if (people > 0) 0.5 / batch$delta / people else 0
  variance <- function(people) weight(people)^2 * people

  centre <- if (batch$target == "welfare") 0.5 else 0
  columns <- sums[1 + seq_len(batch$d), , drop = FALSE]
  raw <- centre + weight(batch$baseline_block) * sums[1, ] +
    weight(batch$evaluation_block) * colSums(abs(columns))
  sd <- sqrt(
    variance(batch$baseline_block) + batch$d * variance(batch$evaluation_block)
  )
  radius <- qnorm((1 + batch$level) / 2) * sd
  rbind(raw, raw - radius, raw + radius)
}

input <- file("stdin", "rb")
# R's own stdout() takes only text.
output <- file("/dev/stdout", "wb", raw = TRUE)
while (length(line <- readLines(input, n = 1)) == 1) {
  batch <- parse_batch(line)
  count <- batch$replicates * batch$width
  sums <- readBin(input, "double", count, endian = "little")
  answers <- plug_in(batch, matrix(sums, nrow = batch$width))
  writeBin(as.vector(answers), output, endian = "little")
  flush(output)
}
close(input)
close(output)
