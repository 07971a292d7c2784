"""Write the two synthetic example tables, houses.csv and churn.csv, beside this file."""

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


if __name__ == "__main__":
    for make in (houses, churn):
        make().to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)
