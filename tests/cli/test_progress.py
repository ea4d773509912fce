"""What a terminal shows while a step runs."""

import io
import sys
import threading

import pytest

from fasttree._cli import progress


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.has_bar = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "%" in text:
            self.has_bar.set()
        return super().write(text)


def test_a_long_step_is_shown_and_wiped_even_if_it_fails(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    with pytest.raises(KeyboardInterrupt), progress.step("Growing") as report:
        report(0.5)
        assert terminal.has_bar.wait(60)
        raise KeyboardInterrupt
    *_, shown, wiped, end = terminal.getvalue().split("\r")
    assert shown.startswith("Growing [##########          ]  50% ")
    assert (wiped, end) == (" " * len(shown), "")


def test_a_quick_step_shows_nothing(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "_PATIENCE", 600)
    with progress.step("Growing") as report:
        report(0.5)
    assert not terminal.getvalue()


def test_a_pipe_gets_no_progress(capfd):
    with progress.step("Growing") as report:
        assert report is None
