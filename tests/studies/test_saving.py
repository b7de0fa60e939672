from skeinway.studies.findings import Findings, claim, claims_table
from skeinway.studies.saving import LIST, PAGE, save_findings
from tests.faults import contents, filled, left_by_kills


def findings(word):
    claims = claims_table([claim(word, "1", "1", "holds")])
    return Findings(word, "", claims, [], [], {word: [{"a": word}]})


def test_a_folder_never_holds_the_files_of_two_studies(tmp_path):
    out = filled(tmp_path / "out", {"mine.csv": b""})
    save_findings(findings("alpha"), out)
    for number, state in enumerate(
        left_by_kills(out, lambda: save_findings(findings("beta"), out))
    ):
        folder = filled(tmp_path / str(number), state)
        text = b"".join(contents(folder).values())
        assert not (b"alpha" in text and b"beta" in text)
        assert PAGE not in state or len(contents(folder)) == 5
        save_findings(findings("gamma"), folder)
        assert set(contents(folder)) == {"mine.csv", "claims.csv", "gamma.csv", LIST, PAGE}
