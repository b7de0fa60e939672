import math

import pytest

from skeinway.studies.statistics import Estimate, mean_of, reduction, share_of, verdict

NAN = math.nan


def test_the_mean_has_students_interval_and_skips_what_is_missing():
    mean = mean_of([1, NAN, 2, 3])
    assert (mean.value, mean.high - 2) == pytest.approx((2, 4.3027 / math.sqrt(3)), abs=1e-4)
    assert [str(mean), str(mean_of([5])), str(mean_of([NAN]))] == ["2.00 ± 2.48", "5.00", "n/a"]


def test_a_share_has_wilsons_interval():
    share = share_of([True] * 30)
    assert share.low == pytest.approx(30 / (30 + 1.96**2), abs=1e-4)
    assert str(share) == "30 of 30 (89% to 100%)"


def test_a_reduction_counts_only_whole_pairs():
    paired = reduction([9, 29, NAN, 1], [10, 30, 1000, NAN])
    assert (paired.low, paired.value, paired.high) == pytest.approx((5, 5, 5))
    assert reduction([11, 13], [10]).value == pytest.approx(-20)
    assert math.isnan(reduction([NAN], [10]).value)


@pytest.mark.parametrize(
    ("low", "high", "outcome"),
    [
        (5, 15, "holds"),
        (20, 30, "holds"),
        (1, 9, "holds, but by less"),
        (-1, 11, "undecided"),
        (-1, 9, "does not hold"),
        (-9, -1, "does not hold: the reverse"),
        (NAN, NAN, "too few runs"),
    ],
)
def test_the_verdict_on_a_claim_of_ten(low, high, outcome):
    assert verdict(Estimate((low + high) / 2, low, high), 10) == outcome
