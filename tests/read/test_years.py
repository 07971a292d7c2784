import numpy as np

from regreport.report.years import to_moments, to_years


def test_the_middle_of_a_year_is_a_half():
    moments = np.array(["2021-07-02T12:00", "2024-07-02T00:00", "NaT"], "datetime64[s]")
    np.testing.assert_equal(to_years(moments), [2021.5, 2024.5, np.nan])


def test_a_number_of_years_gives_back_its_moment():
    milliseconds = np.random.default_rng(0).integers(-(10**13), 10**13, 5000)
    edges = np.array(["2024-12-31T23:59:59.999", "2025-01-01", "NaT"], "datetime64[ms]")
    moments = np.append(milliseconds.astype("datetime64[ms]"), edges)
    np.testing.assert_equal(to_moments(to_years(moments)), moments)
