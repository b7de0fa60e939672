from skeinway.studies.results import Findings, claim, claims_table
from skeinway.studies.saving import LIST, PAGE, save_findings
from tests.faults import contents, filled, left_by_kills


def findings(word):
    claims = claims_table([claim(word, "1", "1", "holds")])
    return Findings(word, "", claims, [], [], {word: [{"a": word}]})


def beside(folder):
    return {name: data for name, data in contents(folder).items() if "/" not in name}


def test_a_kill_keeps_the_earlier_study_whole_and_mixes_none(tmp_path):
    out = tmp_path / "out"
    save_findings(findings("oldest"), out)
    save_findings(findings("alpha"), out)
    alpha = beside(out)
    filled(out, {"mine.csv": b""})
    for number, state in enumerate(
        left_by_kills(out, lambda: save_findings(findings("beta"), out))
    ):
        folder = filled(tmp_path / str(number), state)
        here, previous = beside(folder), beside(folder / "previous")
        assert alpha.items() <= here.items() or alpha == previous
        for files in here, previous:
            text = b"".join(files.values())
            assert sum(word in text for word in (b"oldest", b"alpha", b"beta")) <= 1
        assert PAGE not in here or len(here) == 5
        save_findings(findings("gamma"), folder)
        assert set(beside(folder)) == {"mine.csv", "claims.csv", "gamma.csv", LIST, PAGE}
