# Writes rpart's reference outputs on small seeded data to rpart.csv in the working directory.
# Each case adds columns: the row's leaf, its prediction and, for classification, the probability
# of class "a".

library(rpart)
set.seed(1)

row_count <- 400
sample_factor <- function(prefix, level_count) {
  factor(sample(sprintf("%s%02d", prefix, 1:level_count), row_count, replace = TRUE))
}
data <- data.frame(
  few = sample_factor("f", 5), more = sample_factor("m", 9), many = sample_factor("n", 16),
  x = sample(row_count) / 8
)
sample_effect <- function(column) rnorm(nlevels(column))[column]
signal <- sample_effect(data$few) + sample_effect(data$more) + sample_effect(data$many) +
  data$x / 25 + rnorm(row_count)
features <- data
data$two <- cut(signal, quantile(signal, c(0, 0.7, 1)), c("a", "b"), include.lowest = TRUE)
data$three <- cut(
  signal, quantile(signal, c(0, 0.3, 0.8, 1)), c("a", "b", "c"), include.lowest = TRUE
)
data$amount <- round(signal, 4)

record_case <- function(name, target, columns, ...) {
  tree <- rpart(data[[target]] ~ ., features[columns], ..., control = rpart.control(
    cp = 0, minsplit = 40, minbucket = 1, maxdepth = 3, xval = 0
  ))
  data[[paste0(name, "_leaf")]] <<- unname(tree$where)
  if (is.factor(data[[target]])) {
    data[[name]] <<- predict(tree, type = "class")
    data[[paste0(name, "_a")]] <<- round(unname(predict(tree)[, "a"]), 7)
  } else {
    data[[name]] <<- round(unname(predict(tree)), 7)
  }
}

all_features <- names(features)
# With three classes, treec searches all subsets only up to 10 categories. rpart always does.
low_cardinality_features <- c("few", "more", "x")
record_case("gini", "two", all_features)
record_case("entropy", "two", all_features, parms = list(split = "information"))
record_case("anova", "amount", all_features)
record_case("gini3", "three", low_cardinality_features)
record_case("cost", "two", all_features, parms = list(loss = rbind(c(0, 1), c(3.7, 0))))
record_case("cost3", "three", low_cardinality_features, parms = list(
  loss = rbind(c(0, 1.1, 4.3), c(1, 0, 0.6), c(7.9, 2.3, 0))
))
write.csv(data, "rpart.csv", row.names = FALSE, quote = FALSE)
