"""Every example in the README, the manual and the docstrings runs."""

import doctest
import importlib
import re
import runpy
import shutil

import pytest
from common import ROOT

PYTHON_BLOCK = re.compile(r"^```(?:python|pycon)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    if PYTHON_BLOCK.search(page.read_text(encoding="utf-8"))
]
MODULES = [
    ".".join(source.relative_to(ROOT).with_suffix("").parts)
    for source in sorted((ROOT / "fasttree").rglob("*.py"))
    if ">>> " in source.read_text(encoding="utf-8")
]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Work beside a copy of the example files, which are also found under examples/."""
    for folder in (tmp_path, tmp_path / "examples"):
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def check(examples):
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(examples, out=report.append, clear_globs=False).failed, "".join(report)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in PYTHON_BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1))
        if re.search("^>>>", block[1], re.MULTILINE):
            examples = doctest.DocTestParser().get_doctest(block[1], names, page.name, str(page), line)
            check(examples)
            names = examples.globs
        else:
            exec(compile("\n" * line + block[1], page, "exec"), names)


@pytest.mark.parametrize("module", MODULES)
def test_docstrings(module):
    for examples in doctest.DocTestFinder().find(importlib.import_module(module)):
        check(examples)


def test_the_penguins_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "penguins.py"))
    accuracies = re.findall(r"Held-out accuracy: ([\d.]+)%", capsys.readouterr().out)
    assert len(accuracies) == 3
    assert min(map(float, accuracies)) > 90


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken, "\n".join(broken)
