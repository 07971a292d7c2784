# Writes tests/explain/answers.json from the synthetic table tests/explain/clinics.csv.
# Rscript tests/explain/make_answers.R
library(jsonlite); library(mice); library(sandwich); library(survey)
set.seed(1)
n <- 300
clinic <- sample(15, n, replace = TRUE, prob = 1:15)
age <- round(rnorm(n, 50, 10))
stage <- cut(age / 10 + rnorm(n), c(-Inf, 4.4, 5.6, Inf), c("a", "b", "c"))
treat <- rbinom(n, 1, plogis((age - 50) / 10))
size <- round(rnorm(15), 2)[clinic]
signal <- 0.05 * (age - 50) + 0.6 * as.integer(stage) + 0.5 * treat
score <- round(signal + 0.5 * size + rnorm(15, 0, 0.4)[clinic] + rnorm(n) * (1 + treat / 2), 2)
table <- data.frame(
  clinic, size, treat, age, stage, score, share = round(runif(n, 1, 5), 1),
  cured = rbinom(n, 1, plogis(signal - 1.5)), visits = rpois(n, exp(signal / 2)),
  age_asked = ifelse(runif(n) < plogis(score / 2 - 1.8), NA, age),
  stage_asked = factor(ifelse(runif(n) < 0.2, NA, as.character(stage)))
)
write.csv(table, "tests/explain/clinics.csv", row.names = FALSE, na = "")

interval <- function(model, name, covariance, df) {
  unname(coef(model)[name] + c(0, -1, 1) * qt(0.975, df) * sqrt(covariance[name, name]))
}
widest <- function(...) { each <- list(...); each[[which.max(sapply(each, `[`, 3))]] }
pooled <- function(target, family) {
  columns <- table[c("treat", "age_asked", "stage_asked", target)]
  fits <- lapply(complete(mice(columns, m = 400, printFlag = FALSE), "all"), function(one) {
    glm(reformulate(names(columns)[1:3], target), family, one)
  })
  rows <- summary(pool(fits))[-1, ]
  setNames(Map(c, rows$estimate, rows$std.error), rows$term)
}

plain <- lm(score ~ treat + age + stage, table)
counts <- glm(visits ~ treat + age + stage, poisson, table, control = list(epsilon = 1e-14))
between <- lm(score ~ size, table)
within <- lm(score ~ treat + age + factor(clinic), table)
left_out <- sapply(1:15, function(one) coef(update(within, subset = clinic != one))["treat"])
surveyed <- svyglm(score ~ treat + age + stage, svydesign(~1, weights = ~share, data = table))
stages <- c("stageb", "stagec")
wald <- function(v) pf(drop(coef(plain)[stages] %*% solve(v[stages, stages], coef(plain)[stages])) / 2, 2, 295, lower.tail = FALSE)
write_json(list(
  plain = widest(interval(plain, "treat", vcov(plain), 295), interval(plain, "treat", vcovHC(plain), 295)),
  stage_p_value = max(wald(vcov(plain)), wald(vcovHC(plain))),
  counts = widest(interval(counts, "treat", vcov(counts), Inf), interval(counts, "treat", vcovHC(counts), Inf)),
  between = interval(between, "size", vcovJK(between, cluster = ~clinic, center = "estimate"), 14),
  within = unname(coef(within)["treat"] + c(0, -1, 1) * qt(0.975, 14) * sqrt(14 / 15 * sum((left_out - coef(within)["treat"])^2))),
  surveyed = interval(surveyed, "treat", vcov(surveyed), 295),
  mice = list(score = pooled("score", gaussian), visits = pooled("visits", poisson))
), "tests/explain/answers.json", digits = 12, pretty = TRUE, auto_unbox = TRUE)
