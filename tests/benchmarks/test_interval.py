import numpy as np
from statsmodels.emplike.descriptive import DescStatUV

from fdro import confidence_interval


def test_interval_beside_statsmodels(time_ratio, figure):
    sample = np.random.default_rng(0).lognormal(size=100_000)
    ratio = time_ratio(lambda: confidence_interval(sample), lambda: DescStatUV(sample).ci_mean())
    difference = np.abs(np.subtract(confidence_interval(sample), DescStatUV(sample).ci_mean()))
    assert difference.max() < 1e-6
    figure(
        "`confidence_interval`, n = 1e5: times faster than statsmodels",
        1 / ratio,
        at_least=5,
        accuracy=f"ends differ by {difference.max():.0e}",
    )
