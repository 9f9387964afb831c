import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PAGES = [
    "README.md",
    "docs/aligning.md",
    "docs/decoding.md",
    "docs/feeding.md",
    "docs/language-models.md",
    "docs/normalizing.md",
    "docs/python.md",
    "docs/scoring.md",
]


@pytest.mark.parametrize("page", PAGES)
def test_the_snippets_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text("utf-8")
    snippets = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert snippets
    names = {"__name__": "manual"}
    for snippet in snippets:
        lines_before = "\n" * text.count("\n", 0, snippet.start(1))
        exec(compile(lines_before + snippet[1], page, "exec"), names)
