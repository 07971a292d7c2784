"""Write the synthetic example tables beside this file, each under its function's name."""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(7)


def houses(rows: int = 400) -> pd.DataFrame:
    """Price rises with area, falls with distance and is U-shaped in age. Month and bedrooms do nothing."""
    area = rng.gamma(12, 10, rows).round()
    age = rng.integers(0, 90, rows)
    distance = rng.gamma(3, 2.5, rows).round(1)
    district = rng.choice(["Centre", "Harbour", "Hills", "Riverside"], rows)
    garage = rng.choice(["no", "yes"], rows)
    premium = pd.Series(district).map({"Centre": 0, "Harbour": -18, "Hills": 42, "Riverside": 15})
    thousands = 110 + 1.9 * area - 4.2 * distance + 0.022 * (age - 60) ** 2 + premium + 16 * (garage == "yes")
    return pd.DataFrame(
        {
            "listing": [f"H-{1001 + row}" for row in range(rows)],
            "area": area.astype(int),
            "bedrooms": np.clip(area / 38 + rng.normal(0, 0.7, rows), 1, 7).round().astype(int),
            "age": age,
            "distance": distance,
            "garden": pd.Series(rng.gamma(2, 90, rows).round(), dtype="Int64").mask(rng.random(rows) < 0.12),
            "district": district,
            "garage": garage,
            "month": rng.integers(1, 13, rows),
            "price": ((thousands + rng.normal(0, 28, rows)) * 10).round().astype(int) * 100,
        }
    )


def churn(rows: int = 800) -> pd.DataFrame:
    """Churn depends on tenure, fee, support calls and contract. Age and region do nothing."""
    table = pd.DataFrame(
        {
            "tenure": rng.integers(1, 72, rows),
            "fee": rng.normal(60, 18, rows).clip(15).round(2),
            "calls": rng.poisson(1.5, rows),
            "contract": rng.choice(["annual", "monthly"], rows),
            "age": rng.integers(18, 80, rows),
            "region": rng.choice(["east", "north", "south", "west"], rows),
        }
    )
    log_odds = -2.6 - 0.04 * table.tenure + 0.025 * table.fee + 0.4 * table.calls
    log_odds += 1.1 * (table.contract == "monthly")
    return table.assign(churned=np.where(rng.logistic(size=rows) < log_odds, "yes", "no"))


def ab_test(rows: int = 2000) -> pd.DataFrame:
    """The new page, shown at random, lifts buying. So do a desktop and earlier visits."""
    table = pd.DataFrame(
        {
            "page": rng.choice(["new", "old"], rows),
            "device": rng.choice(["desktop", "phone"], rows),
            "visits": rng.poisson(2, rows),
        }
    )
    log_odds = -2.2 + 0.4 * (table.page == "new") + 0.5 * (table.device == "desktop") + 0.15 * table.visits
    return table.assign(bought=np.where(rng.logistic(size=rows) < log_odds, "yes", "no"))


def pay(rows: int = 500) -> pd.DataFrame:
    """Women are paid 4% less for the same work, and are less often in the best-paid role."""
    gender = rng.choice(["man", "woman"], rows)
    engineer = rng.random(rows) < np.where(gender == "man", 0.5, 0.3)
    role = np.where(engineer, "engineering", rng.choice(["sales", "support"], rows))
    years = rng.integers(0, 30, rows)
    premium = pd.Series(role).map({"engineering": 0.4, "sales": 0.15, "support": 0})
    logged = 10.5 + premium + 0.02 * years - 0.04 * (gender == "woman") + rng.normal(0, 0.1, rows)
    salary = np.exp(logged).round(-2).astype(int)
    return pd.DataFrame({"gender": gender, "role": role, "years": years, "salary": salary})


def claims(rows: int = 1200) -> pd.DataFrame:
    """Claims a year fall with the driver's age, and are higher in the city. The car's age does nothing."""
    table = pd.DataFrame(
        {
            "driver_age": rng.integers(18, 80, rows),
            "area": rng.choice(["city", "country"], rows),
            "car_age": rng.integers(0, 16, rows),
            "years_insured": rng.uniform(0.2, 5, rows).round(1),
        }
    )
    rate = np.exp(-0.6 - 0.02 * table.driver_age + 0.5 * (table.area == "city"))
    return table.assign(claims=rng.poisson(rate * table.years_insured))


def survey(rows: int = 600) -> pd.DataFrame:
    """Satisfaction falls with the wait, and is higher in person. Online customers were sampled less."""
    channel = rng.choice(["in person", "online"], rows, p=[0.7, 0.3])
    wait = rng.gamma(3, 4, rows).round().astype(int)
    feeling = -0.12 * wait + 0.8 * (channel == "in person") + rng.logistic(size=rows)
    return pd.DataFrame(
        {
            "channel": channel,
            "wait": wait,
            "age": rng.integers(18, 80, rows),
            "weight": np.where(channel == "online", 2.5, 1.0),
            "satisfaction": pd.cut(feeling, [-np.inf, -1.6, -0.2, np.inf], labels=["low", "medium", "high"]),
        }
    )


def stores(count: int = 30, weeks: int = 20) -> pd.DataFrame:
    """A promotion adds 12 to a week's sales. Weak stores run more of them, which hides that."""
    store, week = np.divmod(np.arange(count * weeks), weeks)
    strength = rng.normal(0, 1, count)[store]
    promotion = rng.logistic(size=len(store)) > 0.8 + strength
    sales = (
        200 + 30 * strength + rng.normal(0, 8, weeks)[week] + 12 * promotion + rng.normal(0, 10, len(store))
    )
    return pd.DataFrame(
        {
            "store": [f"S{number + 1:02}" for number in store],
            "week": week + 1,
            "promotion": np.where(promotion, "yes", "no"),
            "sales": sales.round().astype(int),
        }
    )


def visitors(months: int = 96) -> pd.DataFrame:
    """Visitors grow by 240 a year, and peak in July."""
    dates = pd.date_range("2017-01-01", periods=months, freq="MS")
    season = 900 * np.cos((dates.month.to_numpy() - 7) * np.pi / 6)
    counted = 5000 + 20 * np.arange(months) + season + rng.normal(0, 150, months)
    return pd.DataFrame({"month": dates, "visitors": counted.round().astype(int)})


if __name__ == "__main__":
    for make in (houses, churn, ab_test, pay, claims, survey, stores, visitors):
        make().to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)
