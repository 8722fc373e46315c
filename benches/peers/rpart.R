# rpart with 10-fold cross-validation and the 1-SE rule. The benchmark calls it with `key=value`
# arguments. It prints the median fit time in seconds or, given `typed_csv`, the test score.

library(rpart)

arguments <- commandArgs(trailingOnly = TRUE)
options <- setNames(as.list(sub("^[^=]*=", "", arguments)), sub("=.*", "", arguments))

# rpart keeps its default limits on node size, so it grows a smaller tree than treec does.
fit_pruned_tree <- function(data, ...) {
  tree <- rpart(y ~ ., data, cp = 0, xval = 10, maxcompete = 0, ...)
  path <- tree$cptable
  best <- which.min(path[, "xerror"])
  max_error <- path[best, "xerror"] + path[best, "xstd"]
  prune(tree, cp = path[which(path[, "xerror"] <= max_error)[1], "CP"])
}

compute_test_score <- function() {
  set.seed(1)
  data <- read.csv(options$typed_csv, header = FALSE, stringsAsFactors = TRUE)
  names(data)[ncol(data)] <- "y"
  is_test <- seq_len(nrow(data)) %% 4 == 0
  tree <- fit_pruned_tree(data[!is_test, ])
  y <- data$y[is_test]
  if (is.factor(y)) return(mean(predict(tree, data[is_test, ], type = "class") == y))
  1 - sum((predict(tree, data[is_test, ]) - y)^2) / sum((y - mean(y))^2)
}

measure_median_seconds <- function() {
  read_floats <- function(name, size) {
    path <- file.path(options$directory, name)
    readBin(path, "double", n = file.size(path) / size, size = size)
  }
  y <- read_floats("y", 8)
  data <- as.data.frame(matrix(read_floats("x", 4), nrow = length(y)))
  data$y <- if (options$task == "classify") factor(y) else y
  times <- c()
  while (sum(times) < 1) {
    times <- c(times, system.time(fit_pruned_tree(data, maxsurrogate = 0))[["elapsed"]])
  }
  median(times)
}

cat(if (is.null(options$typed_csv)) measure_median_seconds() else compute_test_score(), "\n")
