"""Fixtures that several test files share."""

from functools import partialmethod

import pytest

from fasttree._engine.problem import Policy


@pytest.fixture(params=["sorted", "histogram"])
def scan(request, monkeypatch):
    """Run a test twice, with every fit forced to one way of scanning a column and then to the other."""
    monkeypatch.setattr(Policy, "__init__", partialmethod(Policy.__init__, scan=request.param))
    return request.param
