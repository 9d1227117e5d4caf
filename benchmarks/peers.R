# R's side of the training benchmark. See peer_training.py for what it prints.
#     Rscript peers.R glmnet|rpart FOLDER
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[2])
set.seed(0)

if (arguments[1] == "glmnet") {
  suppressMessages(library(glmnet))
  doParallel::registerDoParallel(parallel::detectCores())
  x <- as(Matrix::readMM("x.mtx"), "CsparseMatrix")
  y <- factor(readLines("y.txt"))
  settings <- scan("settings.txt", quiet = TRUE)
  # Its dense code is the faster on a table.
  if (settings[2] == 1) x <- as.matrix(x)
  cat("\n")
  took <- system.time(fit <- cv.glmnet(
    x, y,
    family = if (nlevels(y) == 2) "binomial" else "multinomial", nfolds = 10, parallel = TRUE,
    alpha = settings[1], standardize = settings[2] == 1, lambda = settings[-(1:2)],
    pmax = min(ncol(x), 60000) # or it sets aside room for every coefficient at every step
  ))
  score <- min(fit$cvm) / 2 # the deviance is twice the log loss
} else {
  rows <- read.csv("rows.csv", stringsAsFactors = TRUE)
  # Surrogate and competing splits are work that Sortal does not do.
  control <- rpart::rpart.control(cp = 0, xval = 10, maxcompete = 0, maxsurrogate = 0)
  cat("\n")
  took <- system.time(fit <- rpart::rpart(label ~ ., rows, control = control))
  score <- 1 - min(fit$cptable[, "xerror"]) * (1 - max(table(rows$label)) / nrow(rows))
}
cat(took[["elapsed"]], score, "\n")
