# Times GWmodel on FOLDER/input.csv (x, y, variables), and writes its answer beside it.
# Arguments: FOLDER COMPONENTS KERNEL ADAPTIVE BANDWIDTH ROBUST PERMUTATIONS LONGLAT
suppressPackageStartupMessages(library(GWmodel))
given <- commandArgs(trailingOnly = TRUE)
within <- function(name) file.path(given[1], name)
table <- read.csv(within("input.csv"))
points <- SpatialPointsDataFrame(as.matrix(table[, 1:2]), table[, -(1:2)])
common <- list(
  data = points, vars = names(points), k = as.integer(given[2]), kernel = given[3],
  adaptive = as.logical(given[4]), robust = as.logical(given[6]), longlat = as.logical(given[8])
)
permutations <- as.integer(given[7])
searching <- given[5] == "cv"

seconds <- system.time({
  bandwidth <- if (searching) do.call(bw.gwpca, common) else as.numeric(given[5])
  if (permutations > 0) {
    do.call(gwpca.montecarlo.1, c(common, bw = bandwidth, nsims = permutations))
  } else {
    # The leave-one-out scores are on by default, and no other contender is asked for them.
    fit <- do.call(gwpca, c(common, bw = bandwidth, cv = FALSE))
  }
})[["elapsed"]]

status <- if (file.exists("/proc/self/status")) readLines("/proc/self/status") else "VmHWM: 0"
kilobytes <- as.numeric(gsub("\\D", "", grep("VmHWM", status, value = TRUE)))
writeBin(c(seconds, kilobytes, bandwidth), within("figures.bin"))
if (permutations == 0) {
  writeBin(as.vector(fit$loadings[, , seq_len(common$k)]), within("loadings.bin"))
  writeBin(as.vector(100 * fit$var[, seq_len(common$k)] / rowSums(fit$var)), within("percent.bin"))
}
