# Writes table.csv, a synthetic table with a target of each family, and R's answers for it.
#
#   Rscript make_answers.R        (from this folder)
#
# Needs fixest, jsonlite, MASS, sandwich and survey.
suppressMessages(library(survey))
set.seed(12)
n <- 240
d <- data.frame(a = round(rnorm(n), 2), b = round(rnorm(n, 50, 10), 1), c = round(runif(n), 2), e = round(rnorm(n), 2),
                kind = sample(c("p", "q", "r"), n, TRUE), shop = sprintf("s%02d", sample(20, n, TRUE)),
                week = sprintf("w%d", sample(6, n, TRUE)), years = round(runif(n, 0.5, 4), 1),
                tries = sample(5:30, n, TRUE), w = round(runif(n, 0.5, 5), 2), copies = sample(1:4, n, TRUE))
eta <- with(d, 0.5 * a + 0.012 * (b - 50) + 0.4 * (kind == "q") + 0.3 * c)
shop <- rnorm(20, 0, 0.5)[as.integer(factor(d$shop))]
d$count <- rpois(n, d$years * exp(eta))
d$lumpy <- MASS::rnegbin(n, d$years * exp(1 + eta), 2)
d$amount <- round(100 * exp(eta) * rgamma(n, 4, 4), 2)
d$hits <- rbinom(n, d$tries, plogis(eta - 1))
d$share <- round(rbeta(n, 8 * plogis(eta), 8 * plogis(-eta)), 3)
d$grade <- cut(2 * eta + rlogis(n), c(-Inf, -0.5, 0.7, 2, Inf), c("g1", "g2", "g3", "g4"), ordered_result = TRUE)
d$event <- ifelse(runif(n) < plogis(2 * eta + shop - 0.5), "yes", "no")
d$y <- round(3 * eta + 3 * shop + rnorm(n), 3)
write.csv(d, "table.csv", row.names = FALSE)

tight <- glm.control(epsilon = 1e-13, maxit = 200)
settled <- function(m) { # standard errors from the final weights
  again <- update(m, start = coef(m))
  again$call <- m$call
  again
}
named <- function(v) as.list(setNames(v, sub("^kind(.)$", "kind[\\1]", sub("(Intercept)", "Intercept", names(v), fixed = TRUE))))
se <- function(v) named(sqrt(diag(v)))
answer <- function(m, estimate = coef(m), ...) list(estimate = named(estimate), std_error = se(vcov(m)), ...)
likelihood <- function(m) list(log_likelihood = as.numeric(logLik(m)), aic = AIC(m))
chosen <- function(m) I(setdiff(attr(terms(m), "term.labels"), NULL))
searches <- function(full, empty) {
  run <- function(from, direction, k) chosen(MASS::stepAIC(from, formula(full), direction = direction, k = k, trace = 0))
  list(backward_aic = run(full, "backward", 2), backward_bic = run(full, "backward", log(n)),
       forward_aic = run(empty, "forward", 2), bidirectional_bic = run(empty, "both", log(n)))
}
with_searches <- function(m, empty, ...) c(answer(m, ...), list(searches = searches(m, empty)))
x <- "a + b + c + e + kind"
f <- function(left, right = x) as.formula(paste(left, "~", right), env = globalenv())
exposed <- paste(x, "+ offset(log(years))")

out <- list()
m <- settled(glm(f("count", exposed), poisson, d, control = tight))
out$poisson <- with_searches(m, glm(count ~ offset(log(years)), poisson, d), fit = c(likelihood(m), deviance = deviance(m)),
                             robust_std_error = se(sandwich::vcovHC(m, "HC3")))
m <- MASS::glm.nb(f("lumpy", exposed), d, control = tight)
out$negative_binomial <- with_searches(m, MASS::glm.nb(lumpy ~ offset(log(years)), d), fit = c(likelihood(m), theta = m$theta))
m <- settled(glm(f("amount"), Gamma("log"), d, control = tight))
out$gamma <- with_searches(m, glm(amount ~ 1, Gamma("log"), d), fit = list(log_likelihood = as.numeric(logLik(m)), dispersion = summary(m)$dispersion))
m <- settled(glm(f("cbind(hits, tries - hits)"), binomial, d, control = tight))
out$binomial <- with_searches(m, glm(cbind(hits, tries - hits) ~ 1, binomial, d), fit = likelihood(m))
m <- settled(glm(f("share"), quasibinomial, d, control = tight))
out$fractional <- answer(m, fit = list(dispersion = summary(m)$dispersion))
m <- MASS::polr(f("grade"), d, Hess = TRUE, control = list(reltol = 1e-15, maxit = 1000, ndeps = rep(1e-5, 9)))
out$ordinal <- answer(m, c(coef(m), m$zeta), fit = likelihood(m),
                      searches = searches(MASS::polr(f("grade"), d), MASS::polr(grade ~ 1, d)))

design <- survey::svydesign(~1, weights = ~w, data = d)
out$weighted_linear <- answer(survey::svyglm(f("y"), design))
out$weighted_poisson <- answer(survey::svyglm(f("count", exposed), design, family = quasipoisson, control = tight))
m <- survey::svyolr(f("grade"), design, control = list(reltol = 1e-15, maxit = 1000, ndeps = rep(1e-5, 9)))
out$weighted_ordinal <- answer(m)
m <- lm(f("y"), d[rep(seq_len(n), d$copies), ])
out$frequency <- answer(m)
m <- settled(glm(f("I(event == 'yes')"), binomial, d, control = tight))
out$clustered_logistic <- answer(m, cluster_std_error = se(sandwich::vcovCL(m, d$shop, type = "HC1")))
m <- fixest::feols(f("y", paste(x, "| shop + week")), d, vcov = "iid", fixef.tol = 1e-11)
out$absorbed <- answer(m, cluster_std_error = se(vcov(m, cluster = ~shop)), fitted = head(fitted(m), 5))
m <- settled(glm(f("count", paste(exposed, "+ shop + week")), poisson, d, control = tight))
out$absorbed_poisson <- c(lapply(answer(m), function(v) v[2:7]), list(fitted = unname(head(fitted(m), 5))))
jsonlite::write_json(out, "answers.json", auto_unbox = TRUE, digits = NA)
