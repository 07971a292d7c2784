# Writes reference.json: synthetic data, and R's answers for the checks and the profile on it.
# Run from this folder: Rscript reference.R   (needs car, jsonlite, lmtest and sandwich)
set.seed(7)
n <- 60
d <- data.frame(a = round(runif(n, 1, 9), 2), b = round(rnorm(n, 50, 8), 1),
                g = sample(c("p", "q", "r"), n, TRUE), time = sample(n), site = rep(1:12, each = 5))
d$c <- round(d$a + d$b / 10 + rnorm(n), 2)
d$y <- round(3 + d$a^1.5 + d$b / 5 + (d$g == "q") + rexp(n) * d$a / 2, 2)
d$event <- ifelse(runif(n) < plogis(0.4 * (d$a - 5) + (d$g == "r")), "yes", "no")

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

answers <- list(
  data = d,
  reset = test(lmtest::resettest(m, 2:3, type = "fitted")),
  most_curved = list(statistic = curved$F[2], p_value = curved$`Pr(>F)`[2]),
  breusch_pagan = test(lmtest::bptest(m)),
  durbin_watson = test(lmtest::dwtest(m, alternative = "two.sided")),
  durbin_watson_time = test(lmtest::dwtest(m, order.by = d$time, alternative = "two.sided")),
  shapiro_wilk = test(shapiro.test(e)),
  shapiro_short = lapply(c(3, 4, 5, 6, 11, 12), function(k) c(list(rows = k), test(shapiro.test(d$y[1:k])))),
  jarque_bera = list(statistic = jb, p_value = pchisq(jb, 2, lower.tail = FALSE)),
  outlier = list(statistic = car::outlierTest(m)$rstudent[[1]], p_value = car::outlierTest(m)$bonf.p[[1]]),
  cooks = unname(cooks.distance(m)),
  dfbetas = max(abs(dfbetas(m)[, -1])),
  vif = gvif(m),
  vif_curved = unname(gvif(lm(y ~ a + b + g + I(a^2) + a:g, d))),
  newey_west = errors(sandwich::NeweyWest(m, lag = 4, prewhite = FALSE, order.by = d$time)),
  clustered = errors(sandwich::vcovCL(m, cluster = d$site, type = "HC0")),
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
