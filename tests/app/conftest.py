import pytest

from eigenscope.rules import USER_RULES, decorator
from eigenscope_app import rule_files


@pytest.fixture
def load_rules(tmp_path, monkeypatch):
    """Loads a text as the user's only file of rules, which stay NumPy, and gives its path."""
    monkeypatch.setattr("eigenscope.rules.function.COMPILE_DELAY", 3600)
    monkeypatch.setattr(rule_files, "_LOADED", {})
    monkeypatch.setattr(decorator, "_FROM_FILE", {})
    for family in USER_RULES:
        monkeypatch.setitem(USER_RULES, family, {})

    def load(text):
        (path := tmp_path / "mine.py").write_text(text)
        rule_files.add(path)
        return path

    return load
