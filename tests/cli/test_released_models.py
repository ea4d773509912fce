"""A model that a release fitted reads a file as that release did.

Each case in `released/` is a model from that release's `fit`, a file, and what its `predict` wrote for them.
Never write them again.
"""

import json
from pathlib import Path

import pytest

CASES = {
    f"{path.stem}: {name}": case
    for path in sorted(Path(__file__).with_name("released").glob("*.json"))
    for name, case in json.loads(path.read_text(encoding="utf-8")).items()
}


@pytest.mark.parametrize("name", CASES)
def test_predictions_are_the_releases(run, name):
    Path("m.json").write_text(json.dumps(CASES[name]["model"]), encoding="utf-8")
    Path("new.csv").write_text(CASES[name]["file"], encoding="utf-8")
    assert run("predict m.json new.csv")[0] == CASES[name]["predictions"]
