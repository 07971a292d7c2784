# Writes reference.json: synthetic data, and R's answers for the checks and the profile on it.
# Run from this folder: Rscript reference.R   (needs car, jsonlite, lmtest, MASS, sandwich and survey)
set.seed(7)
n <- 60
d <- data.frame(a = round(runif(n, 1, 9), 2), b = round(rnorm(n, 50, 8), 1),
                g = sample(c("p", "q", "r"), n, TRUE), time = sample(n), site = rep(1:12, each = 5))
d$c <- round(d$a + d$b / 10 + rnorm(n), 2)
d$y <- round(3 + d$a^1.5 + d$b / 5 + (d$g == "q") + rexp(n) * d$a / 2, 2)
d$event <- ifelse(runif(n) < plogis(0.4 * (d$a - 5) + (d$g == "r")), "yes", "no")
d$size <- sample(3:20, n, TRUE)
d$count <- rpois(n, d$size * exp(0.2 * d$a - 3))
d$wide <- rnbinom(n, mu = exp(0.3 * d$a), size = 2)
d$hits <- rbinom(n, d$size, plogis(0.3 * (d$a - 5)))
d$share <- d$hits / d$size

test <- function(h) list(statistic = h$statistic[[1]], p_value = h$p.value[[1]])
gvif <- function(m) as.list(as.matrix(suppressMessages(car::vif(m)))[, 1])
errors <- function(v) unname(sqrt(diag(v)))[-1]
m <- lm(y ~ a + b + g + c, d)
e <- resid(m)
z <- e / sqrt(mean(e^2))
jb <- n / 6 * (mean(z^3)^2 + (mean(z^4) - 3)^2 / 4)
curves <- lapply(d[c("a", "b", "c")], function(x) anova(m, lm(y ~ a + b + g + c + poly(x, 3), d)))
curved <- curves[[which.max(sapply(curves, function(table) table$F[2]))]]
l <- glm(event == "yes" ~ a + b + g + c, binomial, d, control = glm.control(1e-14, 100))
l <- update(l, start = coef(l))
by_class <- split(d[c("a", "b", "c")], d$event)
df <- sapply(by_class, nrow) - 1
pooled <- Reduce(`+`, Map(function(x, k) k * cov(x), by_class, df)) / sum(df)
box <- sum(df) * log(det(pooled)) - sum(df * sapply(by_class, function(x) log(det(cov(x)))))
gappy <- replace(d$a, 1:7, NA)
line <- summary(lm(d$y ~ gappy))
by_level <- anova(lm(y ~ g, d))
design <- survey::svydesign(~1, weights = ~size, data = d)
rate <- summary(rate_fit <- lm(count / size ~ a, d, weights = size))
tight <- glm.control(1e-14, 100)
fits <- list(poisson = glm(count ~ a + g + offset(log(size)), poisson, d, control = tight),
             negative_binomial = MASS::glm.nb(wide ~ a + g, d, control = tight),
             gamma = glm(y ~ a + g, Gamma("log"), d, control = tight),
             binomial = glm(cbind(hits, size - hits) ~ a + g, binomial, d, control = tight),
             fractional = glm(share ~ a + g, quasibinomial, d, control = tight))
diagnostics <- function(m) {
  mu <- fitted(m)
  phi <- summary(m)$dispersion
  at_most <- switch(substr(family(m)$family, 1, 5),
    poiss = function(k) ppois(m$y - k, mu), Negat = function(k) pnbinom(m$y - k, m$theta, mu = mu),
    Gamma = function(k) pgamma(m$y, 1 / phi, scale = mu * phi),
    binom = function(k) pbinom(d$hits - k, d$size, mu), function(k) NULL)
  list(cooks = max(cooks.distance(m)), pearson = sum(resid(m, "pearson")^2), vif = gvif(m),
       low = unname(at_most(1)), high = unname(at_most(0)),
       zeros = mean(if (is.null(m$theta)) dpois(0, mu) else dnbinom(0, m$theta, mu = mu)))
}

answers <- list(
  data = d,
  reset = test(lmtest::resettest(m, 2:3, type = "fitted")),
  most_curved = list(statistic = curved$F[2], p_value = curved$`Pr(>F)`[2]),
  breusch_pagan = test(lmtest::bptest(m)),
  durbin_watson = test(lmtest::dwtest(m, alternative = "two.sided")),
  durbin_watson_time = test(lmtest::dwtest(m, order.by = d$time, alternative = "two.sided")),
  shapiro_wilk = test(shapiro.test(e)),
  jarque_bera = list(statistic = jb, p_value = pchisq(jb, 2, lower.tail = FALSE)),
  outlier = list(statistic = car::outlierTest(m)$rstudent[[1]], p_value = car::outlierTest(m)$bonf.p[[1]]),
  cooks = unname(cooks.distance(m)),
  dfbetas = max(abs(dfbetas(m)[, -1])),
  vif = gvif(m),
  vif_curved = unname(gvif(lm(y ~ a + b + g + I(a^2) + a:g, d))),
  newey_west = errors(sandwich::NeweyWest(m, lag = 4, prewhite = FALSE, order.by = d$time)),
  clustered = as.list(sqrt(diag(sandwich::vcovCL(update(m, y + 20 * (site %% 3) ~ .), d$site, "HC1")))),
  families = lapply(fits, diagnostics),
  surveyed = list(mean = coef(survey::svymean(~y, design))[[1]], sd = sqrt(coef(survey::svyvar(~y, design))[[1]]),
                  slope = coef(survey::svyglm(y ~ a, design))[[2]],
                  r2 = summary(lm(y ~ g, d, weights = size))$r.squared,
                  correlation = cov.wt(d[c("a", "y")], d$size, cor = TRUE)$cor[1, 2]),
  rate = list(slope = coef(rate)[2, 1], p_value = coef(rate)[2, 4], r2 = summary(rate_fit)$r.squared),
  logistic = list(vif = gvif(l), cooks = unname(cooks.distance(l)),
                  newey_west = errors(sandwich::NeweyWest(l, lag = 4, prewhite = FALSE)),
                  box_m = box * (1 - (sum(1 / df) - 1 / sum(df)) * 26 / 24)),
  profile = list(
    mean = mean(gappy, na.rm = TRUE), sd = sd(gappy, na.rm = TRUE),
    quantiles = unname(quantile(gappy, na.rm = TRUE)),
    r2 = line$r.squared, slope = coef(line)[2, 1], p_value = coef(line)[2, 4],
    label_r2 = summary(lm(y ~ g, d))$r.squared, label_p = by_level$`Pr(>F)`[1],
    label_quartiles = unname(quantile(d$y[d$g == "q"], 1:3 / 4)),
    correlations = unname(cor(cbind(gappy, d$b, d$y), use = "pairwise")),
    event_p = t.test(a ~ event, d, var.equal = TRUE)$p.value,
    event_label_p = chisq.test(d$g, d$event)$p.value,
    classes_p = anova(lm(a ~ g, d))$`Pr(>F)`[1]))
jsonlite::write_json(answers, "reference.json", dataframe = "columns", auto_unbox = TRUE, digits = I(15))
