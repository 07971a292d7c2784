"""Synthetic tables whose truth is known. Each scenario says whether the claims about one table are right."""

import numpy as np
import pandas as pd
from scipy.special import expit

from regreport.design.terms import Part
from tests.explain.running import term

SCENARIOS = {}  # name: the scenario, and the share of tables that a sound method gets right


def scenario(rate):
    def register(function):
        SCENARIOS[function.__name__] = function, rate
        return function

    return register


def noise(rng, rows, count):
    return pd.DataFrame(rng.normal(size=(rows, count))).add_prefix("z")


def event(rng, log_odds):
    return np.where(rng.random(len(log_odds)) < expit(log_odds), "yes", "no")


def months(count):
    return pd.date_range("2010-01-01", periods=count, freq="MS")


def persistent(rng, rows, persistence):
    values = rng.normal(size=rows + 60)
    for step in range(1, len(values)):
        values[step] += persistence * values[step - 1]
    return values[60:]


# Gaps


def confounded(rng, rows=500):
    """x goes with z, and has no effect of its own."""
    z, w, e, u = rng.normal(size=(4, rows))
    return pd.DataFrame({"x": 0.7 * z + 0.7 * u, "z": z, "w": w, "y": z + 0.5 * w + e})


def blanked(rng, table, column, chance):
    return table.assign(**{column: table[column].mask(rng.random(len(table)) < chance)})


@scenario(0.95)
def confounder_with_gaps(rng, run):
    return "x" not in run(blanked(rng, confounded(rng), "z", 0.3)).named


@scenario(0.93)
def gaps_that_follow_the_target(rng, run):
    table = confounded(rng)
    return run(blanked(rng, table, "z", expit(table.y / 1.5 - 1))).covers("z", 1)


@scenario(0.95)
def confounder_with_gaps_logistic(rng, run):
    table = confounded(rng, 800)
    return "x" not in run(blanked(rng, table.assign(y=event(rng, 1.5 * table.z)), "z", 0.3)).named


@scenario(0.93)
def confounding_label_with_gaps(rng, run):
    kind, (u, e) = rng.integers(3, size=500), rng.normal(size=(2, 500))
    table = pd.DataFrame({"x": kind + u, "kind": np.array(["a", "b", "c"])[kind], "y": 1.5 * kind + e})
    return run(blanked(rng, table, "kind", 0.3)).covers("x", 0)


@scenario(0.93)
def curved_confounder_with_gaps(rng, run):
    z, u, e = rng.normal(size=(3, 500))
    table = pd.DataFrame({"x": 0.5 * z**2 + u, "z": z, "y": z**2 + e})
    return run(blanked(rng, table, "z", 0.3), [term(Part("z", power=2))]).covers("x", 0)


@scenario(0.93)
def gaps_that_mean_none(rng, run):
    cars, area = rng.choice(3, 400), rng.normal(120, 30, 400)
    age = np.where(cars > 0, rng.uniform(0, 60, 400), np.nan)
    price = 2 * area + 25 * cars - 0.6 * np.nan_to_num(age) + rng.normal(0, 15, 400)
    claims = run(pd.DataFrame({"area": area, "cars": cars, "garage_age": age, "price": price}))
    return not claims.explanation.imputed and claims.covers("garage_age", -0.6)


@scenario(0.93)
def code_for_missing(rng, run):
    age, (w, e) = rng.integers(18, 80, 400), rng.normal(size=(2, 400))
    table = pd.DataFrame({"age": np.where(rng.random(400) < 0.05, -999, age), "w": w, "y": 0.1 * age + w + e})
    return run(table).covers("age", 0.1)


# Groups


def visits(rng, people, each):
    """Three facts about each person that mean nothing, and the person's own level of the target."""
    table = noise(rng, people, 3).assign(
        patient_id=[f"P{k:03}" for k in range(people)], own=rng.normal(size=people)
    )
    table = table.loc[table.index.repeat(each)].sample(frac=1, random_state=rng).reset_index(drop=True)
    return table.drop(columns="own"), table.own.to_numpy()


@scenario(0.95)
def repeated_people(rng, run):
    table, own = visits(rng, 40, 8)
    return not run(table.assign(y=own + 0.5 * rng.normal(size=320))).named


@scenario(0.95)
def repeated_people_logistic(rng, run):
    table, own = visits(rng, 40, 8)
    return not run(table.assign(y=event(rng, 2 * own))).named


@scenario(0.95)
def twelve_uneven_groups(rng, run):
    table, own = visits(rng, 12, np.arange(12) * 5 + 3)
    return not run(table.assign(y=own + 0.5 * rng.normal(size=len(own))), group="patient_id").named


@scenario(0.93)
def effect_within_people(rng, run):
    """Those who are worse off get more of a drug that helps."""
    table, own = visits(rng, 40, 8)
    dose = rng.normal(size=320) - own
    claims = run(table.assign(dose=dose, y=own + 0.4 * dose + 0.5 * rng.normal(size=320)))
    return "dose" in claims.named and claims.covers("dose", 0.4)


@scenario(0.93)
def nothing_within_people_logistic(rng, run):
    table, own = visits(rng, 60, 8)
    return run(table.assign(dose=rng.normal(size=480) + own, y=event(rng, 1.5 * own))).holds("dose", 0)


@scenario(0.92)
def confounder_blank_for_whole_people(rng, run):
    table, own = visits(rng, 80, 5)
    person = table.patient_id.str[1:].astype(int)
    table = table.assign(
        x=table.z0 + table.z1, z0=table.z0.mask(person % 3 == 0), y=2 * table.z0 + own + rng.normal(size=400)
    )
    return run(table.drop(columns="z1")).covers("x", 0)


@scenario(0.95)
def file_pasted_thrice(rng, run):
    return not run(pd.concat([noise(rng, 100, 11)] * 3, ignore_index=True)).named


# Series


@scenario(0.93)
def random_walks(rng, run):
    x, y = rng.normal(size=(2, 120)).cumsum(axis=1)
    return "x" not in run(pd.DataFrame({"date": months(120), "x": x, "y": y})).named


@scenario(0.92)
def random_walks_seen_through_noise(rng, run):
    x, y = rng.normal(size=(2, 150)).cumsum(axis=1) + 2 * rng.normal(size=(2, 150))
    return not run(pd.DataFrame({"date": months(150), "x": x, "y": y})).named


@scenario(0.92)
def slow_series(rng, run):
    table = pd.DataFrame({"date": months(200)} | {name: persistent(rng, 200, 0.9) for name in "abcdey"})
    return not run(table, time="date").named


@scenario(0.90)
def slow_series_logistic(rng, run):
    table = pd.DataFrame({"date": months(300)} | {name: persistent(rng, 300, 0.9) for name in "abc"})
    return not run(table.assign(y=event(rng, persistent(rng, 300, 0.9))), time="date").named


@scenario(0.90)
def slow_series_of_counts(rng, run):
    table = pd.DataFrame({"date": months(200)} | {name: persistent(rng, 200, 0.9) for name in "abc"})
    return not run(
        table.assign(y=rng.poisson(np.exp(1 + 0.25 * persistent(rng, 200, 0.9)))), time="date"
    ).named


@scenario(0.90)
def slow_series_with_shared_dates(rng, run):
    table = pd.DataFrame({"date": months(120)} | {name: persistent(rng, 120, 0.9) for name in "aby"})
    table = table.loc[table.index.repeat(4)].reset_index(drop=True)
    return not run(table.assign(y=table.y + rng.normal(size=480)), time="date").named


@scenario(0.90)
def random_walks_with_shared_dates(rng, run):
    table = pd.DataFrame({"date": months(100)} | {name: rng.normal(size=100).cumsum() for name in "xy"})
    table = table.loc[table.index.repeat(3)].reset_index(drop=True)
    return not run(table.assign(y=table.y + rng.normal(size=300)), time="date").named


@scenario(0.90)
def panel_with_a_national_series(rng, run):
    state, year = np.divmod(np.arange(15 * 30), 30)
    national, drift = rng.normal(size=(2, 30)).cumsum(axis=1)
    y = 0.5 * drift[year] + rng.normal(size=15)[state] + rng.normal(size=450)
    table = pd.DataFrame(
        {"state": [f"S{k}" for k in state], "year": 1990 + year, "x": national[year], "y": y}
    )
    return not run(table, group="state", time="year").named


@scenario(0.90)
def effect_in_a_series(rng, run):
    x = persistent(rng, 150, 0.6)
    claims = run(pd.DataFrame({"date": months(150), "x": x, "y": x + persistent(rng, 150, 0.6)}))
    return "x" in claims.named and claims.covers("x", 1)


@scenario(0.90)
def effect_in_a_series_with_gaps(rng, run):
    x = persistent(rng, 150, 0.9)
    table = pd.DataFrame({"date": months(150), "x": x, "y": x + persistent(rng, 150, 0.9)})
    return run(blanked(rng, table, "x", 0.2)).covers("x", 1)


@scenario(0.95)
def series_that_share_a_season(rng, run):
    summer, (u, e) = -np.cos(2 * np.pi * np.arange(96) / 12), rng.normal(size=(2, 96))
    return (
        "x" not in run(pd.DataFrame({"date": months(96), "x": summer + 0.3 * u, "y": summer + 0.5 * e})).named
    )


@scenario(0.90)
def new_law_in_a_seasonal_series(rng, run):
    step, law = np.arange(128), (np.arange(128) >= 121) * 1
    y = 100 + 0.1 * step + 15 * np.cos(2 * np.pi * (step + 1) / 12) - 10 * law + rng.normal(0, 3, 128)
    return run(pd.DataFrame({"date": months(128), "law": law, "y": y}), focus="law").covers("law", -10)


@scenario(0.92)
def panel_with_common_shocks(rng, run):
    """States take up a law in different years, while all of them drift together."""
    state, year = np.divmod(np.arange(30 * 20), 20)
    law = (year >= rng.integers(4, 26, 30)[state]) * 1
    errors = np.concatenate([persistent(rng, 20, 0.8) for _ in range(30)])
    y = 2 * rng.normal(size=20).cumsum()[year] + 3 * rng.normal(size=30)[state] + law + errors
    table = pd.DataFrame({"state": [f"S{k}" for k in state], "year": 2000 + year, "law": law, "y": y})
    return run(table, focus="law", group="state", time="year").covers("law", 1)


# Selection and power


def weakly_confounded(rng, rows):
    z, w = noise(rng, rows, 8), rng.normal(size=rows)
    treat = (rng.random(rows) < expit(0.8 * z.sum(axis=1))) * 1
    return z.assign(w=w, treat=treat, y=0.12 * z.sum(axis=1) + w + rng.normal(size=rows))


@scenario(0.94)
def many_weak_confounders(rng, run):
    return run(weakly_confounded(rng, 300), keep=("treat",)).covers("treat", 0)


@scenario(0.93)
def many_weak_confounders_few_rows(rng, run):
    return run(weakly_confounded(rng, 80), keep=("treat",)).covers("treat", 0)


@scenario(0.95)
def nulls_beside_signal(rng, run):
    z = noise(rng, 150, 20)
    named = run(z.assign(y=z.z0 + 0.12 * z.iloc[:, 1:6].sum(axis=1) + rng.normal(size=150))).named
    return "z0" in named and not set(named) & set(z.columns[6:])


@scenario(0.95)
def nulls_beside_signal_logistic(rng, run):
    z = noise(rng, 200, 20)
    return run(z.assign(y=event(rng, 1.5 * z.z0))).named == ["z0"]


@scenario(0.93)
def more_columns_than_rows(rng, run):
    z = noise(rng, 60, 150)
    return set(run(z.assign(y=2 * z.z0 - 2 * z.z1 + rng.normal(size=60))).named) == {"z0", "z1"}


@scenario(0.95)
def noise_with_many_levels(rng, run):
    shop = rng.zipf(1.4, 400) % 40
    table = noise(rng, 400, 2).assign(shop=[f"k{k}" for k in shop], y=rng.normal(size=400) * (1 + (shop > 8)))
    return not run(table, no_group=True).named


def trial(rng, effect):
    treat = np.arange(100) % 2
    return noise(rng, 100, 10).assign(treat=treat, y=effect * treat + rng.normal(size=100))


@scenario(0.74)
def trial_that_worked(rng, run):
    return "treat" in run(trial(rng, 0.6), keep=("treat",)).named


@scenario(0.94)
def trial_that_did_not(rng, run):
    return run(trial(rng, 0), focus="treat").covers("treat", 0)


@scenario(0.92)
def trial_with_equal_mean_costs(rng, run):
    """The typical cost is lower under treatment, and the mean is not."""
    treat, (w, e) = np.arange(1000) % 2, rng.normal(size=(2, 1000))
    spread = 0.4 + 0.5 * treat
    table = pd.DataFrame({"treat": treat, "w": w, "cost": np.exp(5 + 0.7 * w + spread * e - spread**2 / 2)})
    return run(table, log_target=True, focus="treat").holds("treat", 0)


# Absurd rows, unequal variance, and columns that move together


@scenario(0.97)
def one_mistyped_row(rng, run):
    area = rng.lognormal(4.5, 0.4, 150)
    price = 30 * area * rng.lognormal(0, 0.2, 150)
    area[50], price[50] = 1, 4_000_000
    claims = run(
        pd.DataFrame({"area": area.round(), "floor": rng.integers(1, 15, 150), "price": price.round()})
    )
    return "area" in claims.named and claims.of("area").estimate > 0


@scenario(0.97)
def one_mistyped_predictor_logistic(rng, run):
    table = noise(rng, 300, 2)
    table["y"] = event(rng, 1.5 * table.z0)
    table.loc[(table.y == "no").idxmax(), "z0"] = 1000
    claims = run(table)
    return "z0" in claims.named and claims.of("z0").estimate > 20


@scenario(0.93)
def small_noisy_group(rng, run):
    treat, (w, e) = (rng.permutation(400) < 40) * 1, rng.normal(size=(2, 400))
    table = pd.DataFrame({"treat": treat, "w": w, "y": w + e * (1 + 2 * treat)})
    return run(table, keep=("treat",)).covers("treat", 0)


@scenario(0.97)
def four_measures_of_size(rng, run):
    size, grade = rng.lognormal(0, 0.2, 1000), rng.normal(size=1000)
    table = pd.DataFrame({side: size * rng.lognormal(0, 0.01, 1000) for side in ("length", "width", "depth")})
    price = 1000 * size**5 * np.exp(0.15 * grade + rng.normal(0, 0.15, 1000))
    table = table.assign(weight=size**3 * rng.lognormal(0, 0.01, 1000), grade=grade, price=price)
    first, second = run(table, log_target=True).effects
    return first.named and first.estimate > 0 and len(first.moves_with) == 3 and second.column == "grade"


@scenario(0.97)
def twins_with_gaps(rng, run):
    size, (u, v, e) = rng.normal(size=400), rng.normal(size=(3, 400))
    table = pd.DataFrame({"length": size + 0.1 * u, "width": size + 0.1 * v, "y": size + e})
    first = run(blanked(rng, table, "width", 0.3)).effects[0]
    return first.named and len(first.moves_with) == 1 and 0.75 < first.per_unit < 1.25


@scenario(0.97)
def strongest_comes_first(rng, run):
    z, power = noise(rng, 400, 3), rng.lognormal(4, 0.7, 400)
    y = 3 * np.log(power) + 0.01 * power + 0.5 * z.sum(axis=1) + rng.normal(size=400)
    return run(z.assign(power=power, y=y), [term("power"), term(Part("power", "log"))]).named[0] == "power"


# Families


@scenario(0.93)
def claims_per_year(rng, run):
    young, w = rng.integers(2, size=600), rng.normal(size=600)
    years = rng.lognormal(1 - young, 0.6)
    mean = 0.5 * years * 1.8**young * np.exp(0.3 * w) * rng.gamma(2, 0.5, 600)
    table = pd.DataFrame({"young": young, "w": w, "years": years, "claims": rng.poisson(mean)})
    claims = run(table, exposure="years")
    return claims.of("young").unit == "percent" and "young" in claims.named and claims.holds("young", 80)


@scenario(0.93)
def sampling_weights(rng, run):
    """The slope is 2 in a tenth of the population, which is half the sample, and 0 elsewhere."""
    rare, (x, e) = np.arange(800) % 2, rng.normal(size=(2, 800))
    table = pd.DataFrame({"x": x, "wt": np.where(rare, 1.0, 9.0), "y": 2 * rare * x + e})
    return run(table, weights="wt", focus="x").covers("x", 0.2)


@scenario(0.93)
def ordered_answers(rng, run):
    treat, cuts = np.arange(400) % 2, np.array([-1.0, 1.0])
    answers = np.array(["low", "medium", "high"])[np.searchsorted(cuts, treat + rng.logistic(size=400))]
    claims = run(noise(rng, 400, 2).assign(treat=treat, y=answers), order={"y": ("low", "medium", "high")})
    cut = cuts[["medium", "high"].index(claims.of("treat").outcome)]
    return claims.holds("treat", 100 * (expit(1 - cut) - expit(-cut)))


@scenario(0.95)
def noise_with_four_classes(rng, run):
    return not run(noise(rng, 300, 6).assign(y=rng.choice(list("abcd"), 300))).named


# Shapes


@scenario(0.97)
def u_shape(rng, run):
    temp, (w, e) = rng.uniform(0, 30, 400), rng.normal(size=(2, 400))
    table = pd.DataFrame({"temp": temp, "w": w, "y": 0.05 * (temp - 15) ** 2 + 0.3 * w + e})
    first = run(table, [term("temp"), term(Part("temp", power=2))]).effects[0]
    return (
        first.named
        and 13.5 < (first.turning_point or 0) < 16.5
        and first.arms[0].high < 0 < first.arms[1].low
    )


@scenario(0.97)
def helps_some_harms_others(rng, run):
    table = noise(rng, 400, 4).assign(drug=rng.choice(["no", "yes"], 400), sex=rng.choice(["f", "m"], 400))
    y = table.z0 + (table.drug == "yes") * np.where(table.sex == "f", 1.5, -1.5) + rng.normal(size=400)
    drug = run(table.assign(y=y), [term("drug", "sex")]).of("drug")
    return (
        drug.named and [one.value for one in drug.by] == ["f", "m"] and drug.by[1].high < 0 < drug.by[0].low
    )


@scenario(0.97)
def a_step(rng, run):
    calls, (w, e) = rng.poisson(2, 1000), rng.normal(size=(2, 1000))
    table = pd.DataFrame({"calls": calls, "w": w, "y": 4 * (calls >= 4) + w + e})
    effect = run(table, [term(Part("calls", basis="step", knots=(4.0,)))]).of("calls")
    return (
        effect.named
        and effect.step_at == 4
        and effect.start < 4 <= effect.end
        and 3.4 < effect.estimate < 4.6
    )


@scenario(0.95)
def shapes_picked_by_chance(rng, run):
    """The square and the pair that look best among columns of noise are handed over as if they were real."""
    z, y = noise(rng, 200, 6), rng.normal(size=200)
    square = (z**2).corrwith(pd.Series(y)).abs().idxmax()
    pairs = [(a, b) for a in z for b in z if a < b]
    pair = max(pairs, key=lambda names: abs(np.corrcoef(z[names[0]] * z[names[1]], y)[0, 1]))
    return not run(z.assign(y=y), [term(square), term(Part(square, power=2)), term(*pair)]).named
