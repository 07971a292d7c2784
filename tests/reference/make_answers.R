# Answers for the penalised, component, discriminant and Firth fits. From the project's root:
#   Rscript tests/reference/make_answers.R
# Needs glmnet, jsonlite, logistf, MASS and pls.

cars <- read.csv("examples/mtcars.csv")[-1]
churn <- read.csv("examples/churn.csv")
flowers <- read.csv("examples/iris.csv")
houses <- na.omit(read.csv("examples/houses.csv"))[-1]

net <- function(formula, data, family, alpha, lambda) {
  x <- model.matrix(formula, data)[, -1]
  y <- model.response(model.frame(formula, data))
  fit <- glmnet::glmnet(x, y, family, alpha = alpha, lambda = lambda, control = list(thresh = 1e-18, maxit = 1e7))
  list(penalty = lambda, coefficients = as.numeric(coef(fit)))
}
components <- function(method, count) {
  fit <- method(mpg ~ ., data = cars, scale = TRUE, ncomp = count)
  list(count = count, slopes = as.numeric(coef(fit)) / as.numeric(fit$scale),
       explained = sum(pls::explvar(fit)) / 100)
}
firth <- function(formula, data) {
  tight <- logistf::logistf.control(maxit = 1000, lconv = 1e-12, gconv = 1e-10, xconv = 1e-10)
  fit <- logistf::logistf(formula, data, pl = FALSE, control = tight)
  list(estimate = unname(coef(fit)), std_error = unname(sqrt(diag(vcov(fit)))))
}
by_formula <- function(formula) {
  table <- coef(summary(lm(formula, houses)))
  list(estimate = as.list(table[, 1]), std_error = as.list(table[, 2]))
}
term_tests <- function(fit, test) {
  table <- drop1(fit, test = test)[-1, ]
  list(df = table$Df, p_value = table[[ncol(table)]])
}
lda <- MASS::lda(Species ~ ., flowers)
quasi <- transform(churn[1:200, ], churned = as.integer(churned == "yes" & region != "west"))

jsonlite::write_json(list(
  ridge = net(mpg ~ ., cars, "gaussian", 0, 1.5),
  lasso = net(mpg ~ ., cars, "gaussian", 1, 0.2),
  logistic_ridge = net(churned ~ ., churn, "binomial", 0, 0.05),
  logistic_lasso = net(churned ~ ., churn, "binomial", 1, 0.01),
  pcr = components(pls::pcr, 3),
  pls = components(pls::plsr, 3),
  lda = list(posterior = unname(predict(lda)$posterior[c(1, 71, 84, 134), ]), scores = unname(predict(lda)$x[1:3, ])),
  firth_complete = firth(I(Species == "setosa") ~ Sepal.Width + Petal.Length, flowers),
  firth_quasi = firth(churned ~ tenure + calls + region, quasi),
  curved = by_formula(price ~ age + log(area) + district + I(age^2) + age:district),
  no_lower_terms = by_formula(price ~ I(area^2) + distance:garage),
  f_tests = term_tests(lm(price ~ ., houses), "F"),
  lr_tests = term_tests(glm(I(churned == "yes") ~ ., binomial, churn, control = list(epsilon = 1e-14)), "LRT")
), "tests/reference/answers.json", auto_unbox = TRUE, digits = I(15), pretty = TRUE)
