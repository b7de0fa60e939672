"""The manual's missions plan, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import skeinway

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/missions.md", "docs/shows.md", "docs/moving.md", "docs/navigation.md"],
)
def test_the_first_mission_of_a_page_plans(page, tmp_path):
    (tmp_path / "mission.yaml").write_text(blocks(page, "yaml")[0])
    assert skeinway.plan(skeinway.load_mission(tmp_path / "mission.yaml")).launchable


def test_the_python_tour_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    exec(blocks("docs/python.md", "python")[0])
    assert capsys.readouterr().out.startswith("True")


def test_the_navigators_loop_runs(capsys):
    exec(blocks("docs/navigation.md", "python")[0])
    assert capsys.readouterr().out.startswith("arrived True")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
