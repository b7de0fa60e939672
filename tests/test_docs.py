"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import skeinway
from skeinway.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/missions.md",
        "docs/shows.md",
        "docs/moving.md",
        "docs/navigation.md",
        "docs/vehicles.md",
    ],
)
def test_the_first_mission_of_a_page_plans(page, tmp_path):
    (tmp_path / "mission.yaml").write_text(blocks(page, "yaml")[0])
    assert skeinway.plan(skeinway.load_mission(tmp_path / "mission.yaml")).launchable


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


def test_the_shapes_of_their_page_load(checkout):
    steps = blocks("docs/shapes.md", "yaml")[0].replace("shapes/", "examples/shapes/")
    (checkout / "a.yaml").write_text(f"fleet: {{at: [0, 0, 60], count: 90}}\nsteps:\n{steps}")
    assert len(skeinway.load_mission("a.yaml").steps) == 3


def test_the_study_of_the_papers_page_imports():
    names = {"__name__": "page"}
    exec(blocks("docs/papers.md", "python")[0], names)
    assert "RNDQN" in names["AGENTS"]


@pytest.mark.parametrize(
    ("page", "name"),
    [
        ("gymnasium", "frame"),
        ("moving", "world"),
        ("python", "result"),
        ("report", "verdict"),
        ("training", "result"),
    ],
)
def test_the_python_of_a_page_runs(page, name, checkout):
    names = {}
    for block in blocks(f"docs/{page}.md", "python"):
        if "stable_baselines3" not in block:  # It is in the `bench-training` extra.
            exec(block, names)
    assert names[name] is not None


def test_the_readmes_mission_is_planned_and_checked_by_its_commands(checkout):
    (checkout / "mission.yaml").write_text(blocks("README.md", "yaml")[0])
    for line in blocks("README.md", "sh")[1].splitlines()[1:3]:
        assert CliRunner().invoke(app, shlex.split(line, comments=True)[1:]).exit_code == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_have_the_options_that_a_page_gives_them(page):
    commands = get_command(app).commands
    for name, rest in re.findall(rf"skeinway ({'|'.join(commands)})\b([^`#\n]*)", page.read_text()):
        known = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= known


def test_the_navigators_loop_runs(capsys):
    exec(blocks("docs/navigation.md", "python")[0])
    assert capsys.readouterr().out.startswith("arrived True")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / (name or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


SOURCES = [
    file for folder in ("src", "benchmarks", "tests") for file in (ROOT / folder).rglob("*.py")
]
FOLDERS = {file.parent.name for file in SOURCES if "tests" not in file.relative_to(ROOT).parts}


def is_defined(dotted):
    """Whether a name is a module or a package, or is defined in one. Its start may be left out."""
    parts = dotted.split(".")
    if parts[0] == "skeinway" and parts[1] in skeinway.__all__:
        return True
    for cut in range(len(parts), 0, -1):
        stem = "/".join(["", *parts[:cut]])
        for file in SOURCES:
            if file.as_posix().endswith((f"{stem}.py", f"{stem}/__init__.py")):
                defined = re.findall(r"^ *(?:def |class )?(\w+)(?=[(:]| =)", file.read_text(), re.M)
                if set(parts[cut:]) <= set(defined):
                    return True
    return False


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_that_a_page_names_exists(page):
    text = page.read_text()
    paths = {path.as_posix() for file in SOURCES for path in (file, file.parent)}
    paths |= {file.as_posix() for file in ROOT.glob("examples/*.py")}
    for name in re.findall(r"`([\w/]+\.py|\w+/[\w/]+/)`", text):
        assert any(path.endswith(f"/{name.rstrip('/')}") for path in paths), name
    # With two parts, a name may be a variable's attribute, such as `world.terrain`.
    dotted = [
        name for name in re.findall(r"`(\w+(?:\.\w+){2,})`", text) if name.split(".")[0] in FOLDERS
    ]
    dotted += re.findall(r"python -m (benchmarks[\w.]*\w)", text)
    for section in re.findall(r"^#+ Equations\n(.*?)^#", text, re.M | re.S):
        dotted += re.findall(r"`(\w+\.[\w.]+)`", section)
    assert [name for name in dotted if not is_defined(name)] == []
