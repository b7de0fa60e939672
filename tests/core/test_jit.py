import pytest

from skeinway.core import jit


@pytest.mark.parametrize(
    ("statement", "callee"),
    [
        ("from skeinway.a.callee import f", "a/callee.py"),
        ("from skeinway.a.b.c.callee import f", "a/b/c/callee.py"),
        ("from skeinway.a.b import callee", "a/b/callee.py"),
        ("from skeinway.a import (\n    other,\n    callee as short,\n)", "a/callee.py"),
        ("from skeinway.a.b import f", "a/b/__init__.py"),
        ("import skeinway.a.b.callee", "a/b/callee.py"),
    ],
)
def test_a_change_to_an_imported_module_changes_the_cache_key(tmp_path, statement, callee):
    caller, callee = tmp_path / "caller.py", tmp_path / callee
    callee.parent.mkdir(parents=True)
    caller.write_text(f"import math\n\n{statement}\n")
    keys = set()
    for body in ("f = 1", "f = 2"):
        callee.write_text(body)
        jit.source_hash.cache_clear()
        keys.add(jit.source_hash(caller, tmp_path))
    assert len(keys) == 2
