import json
from pathlib import Path

import jsonschema
import pytest
from typer.testing import CliRunner

from skeinway.cli.main import app
from skeinway.formats.io.yaml import parse_yaml
from skeinway.mission.schema.root import json_schema

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("example", ["single", "formation", "show"])
def test_each_starter_fits_the_schema_and_plans_as_it_stands(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(app, ["init", example]).exit_code == 0
    mission = parse_yaml(Path("mission.yaml").read_bytes(), "")
    schema = json.loads(Path("mission.schema.json").read_text())
    jsonschema.validate(mission, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(mission | {"limits": {"sped": 3}}, schema)
    planned = CliRunner().invoke(app, ["plan", "mission.yaml", "-o", "out", "--json"])
    assert json.loads(planned.stdout)["launchable"]


def test_init_never_overwrites_a_mission(tmp_path):
    (tmp_path / "mine.yaml").write_text("mine")
    assert CliRunner().invoke(app, ["init", "-o", str(tmp_path / "mine.yaml")]).exit_code == 2
    assert (tmp_path / "mine.yaml").read_text() == "mine"


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs" / "mission.schema.json").read_text()) == json_schema()


def test_init_writes_no_yaml_under_another_name(tmp_path):
    assert CliRunner().invoke(app, ["init", "-o", str(tmp_path / "mine.json")]).exit_code == 2
    assert not list(tmp_path.iterdir())
