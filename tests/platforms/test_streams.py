"""The demo and the command line, writing to files and pipes. `make platforms` runs these under Wine too."""

import os
import subprocess
import sys

import pytest
from common import ROOT

import fasttree

FIT = ["-m", "fasttree", "fit", "--target", "species"]
PENGUINS = ROOT / "examples" / "penguins.csv"


@pytest.fixture(autouse=True)
def code_page_of_windows(monkeypatch):
    if sys.platform != "win32":
        monkeypatch.setenv("PYTHONIOENCODING", "cp1252")


def python(*arguments, **streams):
    return subprocess.run([sys.executable, *arguments], check=True, timeout=600, **streams)


def test_the_example_into_a_pipe():
    printed = python(ROOT / "examples" / "penguins.py", stdout=subprocess.PIPE).stdout.decode()
    assert "├─" in printed
    assert printed.count("Held-out accuracy: 9") == 3


def test_a_report_into_a_file(tmp_path):
    with (tmp_path / "report.txt").open("wb") as report:
        python(*FIT, PENGUINS, stdout=report)
    assert "├─" in (tmp_path / "report.txt").read_text(encoding="utf-8")


def test_an_error_into_a_pipe():
    with pytest.raises(subprocess.CalledProcessError) as failure:
        python("-m", "fasttree", "show", "企鹅.json", stderr=subprocess.PIPE)
    assert "企鹅.json" in failure.value.stderr.decode()


def test_the_model_is_saved_when_the_reader_has_gone(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        python(*FIT, PENGUINS, "--out", tmp_path / "model.json", stdout=closed, stderr=closed)
    assert fasttree.load(tmp_path / "model.json").classes.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
