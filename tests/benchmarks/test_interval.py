import numpy as np
from statsmodels.emplike.descriptive import DescStatUV

from fdro import confidence_interval


def owen(sample):
    return confidence_interval(sample, calibrate=False)


def test_interval_beside_statsmodels(time_ratio, figure):
    sample = np.random.default_rng(0).lognormal(size=100_000)
    ratio = time_ratio(lambda: owen(sample), lambda: DescStatUV(sample).ci_mean())
    difference = np.abs(np.subtract(owen(sample), DescStatUV(sample).ci_mean()))
    assert difference.max() < 1e-6
    figure(
        "`confidence_interval`, n = 1e5: times faster than statsmodels",
        1 / ratio,
        at_least=5,
        accuracy=f"ends differ by {difference.max():.0e}",
    )


def test_a_guarantee_takes_linear_time(time_ratio, figure):
    sample = np.random.default_rng(0).random(2_000_000)
    ratio = time_ratio(
        lambda: confidence_interval(sample, bounds=(0, 1)),
        lambda: confidence_interval(sample[:200_000], bounds=(0, 1)),
    )
    figure("`confidence_interval` with bounds: time at n = 2e6 over n = 2e5", ratio, at_most=20)
