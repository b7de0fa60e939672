import numpy as np
import pytest

from skeinway import Flight, InputError, Limits
from skeinway.core.curves import Curve, concatenate

RISE = Curve(np.array([0, 4.0]), np.array([[[0, 0, 0], [0, 0, 0], [0, 0, 6], [0, 0, 6.0]]]))
SLIDE = Curve(np.array([0, 3.0]), np.array([[[0, 0, 6], [1, 0, 6], [2, 0, 6], [3, 0, 6.0]]]))


def test_a_drone_holds_its_position_outside_its_pieces():
    flight = Flight.from_curves([concatenate([RISE, SLIDE]), RISE])
    positions = flight.positions([-1, 1, 5, 99])
    assert positions[:, 0].round(9).tolist() == [[0, 0, 0], [0, 0, 0.9375], [1, 0, 6], [3, 0, 6]]
    assert positions[2, 1].tolist() == [0, 0, 6]
    assert flight.velocities([2, 5, 99])[:, 0].round(9).tolist() == [
        [0, 0, 2.25],
        [1, 0, 0],
        [0, 0, 0],
    ]
    assert flight.duration == 7


@pytest.mark.parametrize(
    "limit", [{"speed": 0}, {"clearance": -1}, {"climb": np.nan}, {"ceiling": 2}]
)
def test_a_senseless_limit_is_named(limit):
    with pytest.raises(InputError, match=next(iter(limit))):
        Limits(**limit)


def test_pad_separation_is_never_more_than_separation():
    assert Limits(separation=0.3).pad_separation == 0.3
