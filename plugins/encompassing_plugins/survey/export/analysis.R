# A confirmatory factor analysis of the saved correlations, written by encompassing.
# Run it with Rscript or source(). Edit a copy: a later save does not replace a changed file.

library(lavaan)

# A first model: the scales that you named, or else the factors found in these same data, whose fit
# is then flattered. Put your own here. items.csv gives the question behind each short name.
model <- "
<model>
"

# The number of respondents, in each group if there are groups.
sizes <- c(<sizes>)

# The saved files are beside this script.
script <- c(
  rev(unlist(lapply(sys.frames(), function(frame) frame$ofile))),
  gsub("~+~", " ", sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)), fixed = TRUE),
  "./analysis.R"
)
folder <- dirname(script[1])

saved <- function(name) {
  path <- file.path(folder, name)
  if (file.exists(path)) read.csv(path, check.names = FALSE, encoding = "UTF-8")
}

# One group's square block of a saved table.
block <- function(table, group) {
  size <- nrow(table) / length(sizes)
  unname(data.matrix(table[(group - 1) * size + 1:size, ncol(table) - size + 1:size, drop = FALSE]))
}

# WLSMV from the correlations and their covariance, which already allow for missing answers,
# weights, strata and clusters. Without a covariance: unweighted least squares, estimates only.
fit_model <- function(model, rho, covariance, n) {
  items <- lavNames(lavaanify(model))
  at <- match(items, saved("items.csv")$short)
  if (anyNA(at)) stop("items.csv has no short name ", items[is.na(at)][1])
  place <- matrix(0, nrow(rho), nrow(rho))
  place[lower.tri(place)] <- seq_len(sum(lower.tri(place)))
  below <- lower.tri(diag(length(at)))
  pairs <- (place + t(place))[at, at][below]
  rho <- rho[at, at]
  dimnames(rho) <- list(items, items)

  # A pair with no estimate, or no standard error, is freed, so that it has no say in the rest.
  unknown <- is.na(rho[below])
  if (!is.null(covariance)) {
    variances <- diag(covariance)[pairs]
    unknown <- unknown | is.na(variances) | variances <= 0
  }
  freed <- paste(items[col(rho)[below]], "~~", items[row(rho)[below]])[unknown]
  if (any(unknown)) cat("Freed, for want of an estimate or standard error:", freed, sep = "\n")
  rho[is.na(rho)] <- 0

  # lavaan wants thresholds. While they are free they change nothing, so these are placeholders.
  thresholds <- structure(
    rep(0, length(items)), th.idx = setNames(seq_along(items), paste0(items, "|t1"))
  )
  method <- list(estimator = "ULS", se = "none", test = "none")
  if (!is.null(covariance)) {
    gamma <- diag(length(items) + length(pairs))
    known <- length(items) + which(!unknown)
    gamma[known, known] <- n * covariance[pairs[!unknown], pairs[!unknown]]
    method <- list(estimator = "WLSMV", NACOV = gamma, WLS.V = diag(1 / diag(gamma)))
  }
  do.call("cfa", c(method, list(
    model = paste(c(model, freed), collapse = "\n"), std.lv = TRUE, sample.cov = rho,
    sample.th = thresholds, sample.mean = setNames(rep(0, length(items)), items), sample.nobs = n
  )))
}

show_fit <- function(fit) {
  if (!lavInspect(fit, "converged")) return(cat("The model did not converge.\n"))
  estimates <- parameterEstimates(fit)
  shown <- estimates$op %in% c("=~", "~", "~~") & estimates$lhs != estimates$rhs
  print(estimates[shown, ], row.names = FALSE)
  if (lavInspect(fit, "options")$se == "none") {
    cat("No covariance was saved, so there are no standard errors and no test of fit.\n")
  } else if (lavInspect(fit, "test")[[1]]$df <= 0) {
    cat("The model has no degrees of freedom, so its fit cannot be tested.\n")
  } else {
    print(fitMeasures(fit, c(paste0(c("chisq", "df", "pvalue", "cfi", "rmsea"), ".scaled"), "srmr")))
  }
}

# Each group is fitted apart. Afterwards, fits$usual[[1]] is the first group's lavaan object.
fits <- list()
endings <- c(<endings>)
for (kind in names(endings)) {
  correlations <- saved(paste0("matrix", endings[[kind]], ".csv"))
  if (is.null(correlations)) stop("Keep this script in the folder of the saved files.")
  covariances <- saved(paste0("covariance", endings[[kind]], ".csv"))
  fits[[kind]] <- lapply(seq_along(sizes), function(group) {
    label <- correlations[group * nrow(correlations) / length(sizes), 1]
    cat("\nThe ", kind, " correlations", if (length(sizes) > 1) c(", group ", label), "\n", sep = "")
    tryCatch({
      covariance <- if (!is.null(covariances)) block(covariances, group)
      fit <- fit_model(model, block(correlations, group), covariance, sizes[group])
      show_fit(fit)
      fit
    }, error = function(problem) message("No fit: ", conditionMessage(problem)))
  })
}
