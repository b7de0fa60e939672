import math

import numpy as np
import pytest

from skeinway import load_mission
from skeinway.core.polylines import path_length
from skeinway.studies.baselines import any_angle_run, lattice_run
from skeinway.studies.scenes import TEN_BOXES, TEN_CYLINDERS, random_boxes


def test_the_optima_among_the_ten_boxes():
    lattice, taut = (
        path_length(np.array(run(TEN_BOXES)["route"])) for run in (lattice_run, any_angle_run)
    )
    assert lattice == pytest.approx(28.1168, abs=1e-4)
    assert taut == pytest.approx(25.856, abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_a_random_scene_is_seeded_and_has_a_route_of_the_stated_span(seed):
    scene = random_boxes(seed)
    assert scene == random_boxes(seed)
    assert scene.obstacles != random_boxes(seed + 1).obstacles
    assert 20 <= math.dist(scene.start, scene.goal) <= 30
    assert lattice_run(scene)["route"][0] == list(scene.start)


@pytest.mark.realdata
@pytest.mark.parametrize(("name", "scene"), [("boxes", TEN_BOXES), ("cylinders", TEN_CYLINDERS)])
def test_the_scenes_are_those_of_the_missions(name, scene, shared):
    mission = load_mission(shared / "missions" / f"{name}.yaml")
    lattices = (world.airspace(0).lattice(1) for world in (mission.world, scene.world()))
    assert len({lattice.fingerprint() for lattice in lattices}) == 1
    assert (tuple(mission.at), tuple(mission.steps[0].to)) == (scene.start, scene.goal)
