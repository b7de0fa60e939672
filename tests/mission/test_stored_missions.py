"""Mission files that were written for c2b28aa still open, to the values that it read."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import matplotlib
import numpy as np
import pytest

from skeinway import load_mission
from skeinway.mission.load import read_mission

STORED = Path(__file__).parent / "stored"
NEAR_EACH_OBSTACLE = [
    (160, 160, 30),
    (-150, 150, 45),
    (108, -92, 11),
    (101, -99, 15),
    (3, 122, 20),
    (-95, -104, 10),
    (60, -130, 10),
    (173, -155, 95),
    (-190, -190, 20),
]
NEAR_EACH_TRACK = [(200, 20, 40), (220, 0, 12), (0, 0, 10)]


def copy_with_named_files(folder):
    shutil.copytree(STORED, folder, dirs_exist_ok=True)
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), folder)
    shutil.copy(STORED.parents[1] / "formats/stored/flight.npz", folder / "neighbours.npz")


def as_read(file):
    """The keys of a mission file and the mission that they make, as JSON values."""
    mission = load_mission(file)
    world, times = mission.world, np.array([0.0, 22.0, 50.0])
    values = {
        "keys": read_mission(file).model_dump(exclude_unset=True, warnings=False),
        "limits": asdict(mission.limits),
        "fleet": [mission.at, mission.offsets, mission.front, asdict(mission.paint)],
        "planning": [mission.planner, mission.seed, mission.sensing and mission.sensing.range],
        "steps": [{type(step).__name__: asdict(step)} for step in mission.steps],
        "distances": world.distances(np.array(NEAR_EACH_OBSTACLE, float)),
        "moving": world.moving_distances(np.array([NEAR_EACH_TRACK] * len(times), float), times),
    }
    return json.loads(json.dumps(values, default=np.ndarray.tolist))


def assert_holds(found, stored, where):
    """A mapping may have gained keys since."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(stored, list):
        for index, pair in enumerate(zip(found, stored, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert found == pytest.approx(stored, abs=1e-6), where


@pytest.mark.parametrize("name", ["mission.yaml", "short_forms.json"])
def test_a_stored_mission_opens_whole(tmp_path, name):
    copy_with_named_files(tmp_path)
    stored = json.loads((STORED / "as_read.json").read_text())
    assert_holds(as_read(tmp_path / name), stored[name], name)
