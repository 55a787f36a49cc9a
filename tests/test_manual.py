"""The examples in the README and the manual run as written, each page in a folder of its own."""

import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot

from gwpca import cli

ROOT = Path(__file__).parents[1]


def examples(page):
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    return [(language, code) for language, code in blocks if "-m venv" not in code]


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if examples(page)]


@pytest.mark.heavy
@pytest.mark.filterwarnings("ignore:Local weights are negative")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if words := shlex.split(line, comments=True):
                assert Path(words[0]).name == "gwpca"
                assert cli.main(words[1:]) == 0, capsys.readouterr().err
    pyplot.close("all")
