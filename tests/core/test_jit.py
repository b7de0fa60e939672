from skeinway.core import jit


def test_a_change_to_an_imported_module_changes_the_cache_key(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_PACKAGE", tmp_path)
    (tmp_path / "a").mkdir()
    caller, callee = tmp_path / "a" / "caller.py", tmp_path / "a" / "callee.py"
    caller.write_text("from skeinway.a.callee import f\n")
    keys = set()
    for body in ("f = 1", "f = 2"):
        callee.write_text(body)
        jit.source_hash.cache_clear()
        keys.add(jit.source_hash(caller))
    assert len(keys) == 2
