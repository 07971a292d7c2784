# The tables that the tests compare with R. From the project's root:
#   Rscript tests/reference/make_cases.R tests/reference/cases.R tests/reference/cases

example <- function(name) read.csv(file.path("examples", paste0(name, ".csv")))
DROP <- c("--missing", "drop")

churn <- example("churn")
set.seed(1)
plans <- transform(churn[1:400, ], churned = NULL, plan = c("basic", "plus", "pro")[
  max.col(cbind(0, 0.04 * (fee - 60), 0.03 * (tenure - 36) - 0.3 * calls) - log(-log(matrix(runif(1200), 400))))])

cases <- list(
  mtcars = case(example("mtcars")[-1], "mpg", "Henderson and Velleman (1981), from Motor Trend (1974)"),
  houses = case(example("houses")[1:200, -1], "price", "synthetic", DROP),
  churn = case(churn[1:400, ], "churned", "synthetic"),
  plans = case(plans, "plan", "synthetic")
)
