"""Fit ID3, C4.5 and CART on the Palmer penguins, text columns and missing values as they are."""

import io
import sys
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

from fasttree import C45Classifier, CARTClassifier, ID3Classifier

# Windows writes to files and pipes in a code page that lacks the lines of a tree.
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(encoding="utf-8")

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv"))
X, y = penguins.drop(columns="species"), penguins["species"]
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)

models = {"ID3": ID3Classifier(max_depth=3), "C4.5": C45Classifier(), "CART": CARTClassifier(ccp_alpha="cv")}
for name, model in models.items():
    model.fit(X_train, y_train)
    print(f"{name}\n{model.tree_}")
    print(f"Held-out accuracy: {model.score(X_test, y_test):.1%} of {len(y_test)} penguins\n")
