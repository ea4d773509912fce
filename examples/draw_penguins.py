"""Draw the picture in the README: `python examples/draw_penguins.py`."""

from pathlib import Path

import pandas as pd

from fasttree import CARTClassifier

ROOT = Path(__file__).parents[1]

penguins = pd.read_csv(ROOT / "examples" / "penguins.csv")
tree = CARTClassifier(max_leaf_nodes=5).fit(penguins.drop(columns="species"), penguins["species"]).tree_
(ROOT / "docs" / "images" / "penguins.svg").write_text(tree.to_svg(), encoding="utf-8")
