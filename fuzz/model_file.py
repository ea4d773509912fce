"""Fuzz `fasttree.load`: any file must be refused with a ValueError, or give a model that works.

Run as `python fuzz/model_file.py CORPUS -max_total_time=900`. The folder CORPUS keeps its progress.
"""

import io
import json
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from random import Random
from zipfile import ZipFile

import atheris
import numpy as np
import pandas as pd

with atheris.instrument_imports(include=["fasttree"]):
    import fasttree
    import fasttree._storage.model_file

PENGUINS = pd.read_csv(Path(__file__).parents[1] / "examples" / "penguins.csv")[::6]
ODD_VALUES = [-1, 0, 1, 2, 3, 127, 2**31, -(2**63), 10**400, 0.5, 1e308, 5e-324, "", "\ud800", None, True]
ODD_VALUES += [{"float": "inf"}, {"float": "-inf"}, [], {}, "date", "ignored", "category", "|O", "|S2", "T"]
ODD_TYPES = ["?", "u1", "u8", ">i4", "f2", ">f8", "g"]


def seed(corpus):
    X, species = PENGUINS.drop(columns="species"), PENGUINS["species"]
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    X["day"] = pd.date_range("2007-11-01", periods=len(X))
    mass = PENGUINS["body_mass_g"].fillna(0)
    models = [
        fasttree.ID3Classifier(max_depth=2).fit(X[["island", "sex", "day"]], species),
        fasttree.C45Classifier(class_weight="balanced").fit(X, species),
        fasttree.CARTClassifier(max_depth=2, missing="surrogate").fit(X, species),
        fasttree.CARTClassifier(max_depth=2).fit(X, np.c_[mass > 4000, mass > 5000]),
        fasttree.CARTRegressor(max_depth=2).fit(X[["island", "sex", "day"]], mass),
        fasttree.CARTClassifier(max_depth=2, costs={("Gentoo", "Adelie"): 3}).fit(X, species),
        fasttree.CARTClassifier(max_depth=2, monotonic_cst={"year": 1}).fit(X, mass > 4000),
        fasttree.RandomForestClassifier(2, max_depth=2, random_state=0).fit(X, species),
        fasttree.ExtraTreesRegressor(2, max_depth=2, random_state=0).fit(X, np.c_[mass, -mass]),
        fasttree.RandomForestRegressor(2, max_depth=2, keep_targets=True, random_state=0).fit(X, mass),
        fasttree.RandomForestClassifier(2, max_depth=2, costs={("Gentoo", "Adelie"): 3}).fit(X, species),
    ]
    for number, model in enumerate(models):
        for ending in ("json", "npz"):
            getattr(model, "tree_", getattr(model, "forest_", None)).save(corpus / f"seed{number}.{ending}")


def places(owner):
    for key in range(len(owner)) if isinstance(owner, list) else owner:
        yield owner, key
        if isinstance(owner[key], list | dict):
            yield from places(owner[key])


def mutate_document(data, random):
    document = json.loads(data)
    owner, key = random.choice(list(places(document)))
    owner[key] = random.choice(ODD_VALUES)
    if random.random() < 0.1:
        del owner[key]
    return json.dumps(document).encode()


def mutate_archive(data, random):
    with ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = random.choice(list(members))
    array, written = np.load(io.BytesIO(members[name])), io.BytesIO()
    if name == "header.npy":
        array = np.frombuffer(mutate_document(array.tobytes(), random), np.uint8)
    elif random.random() < 0.2:
        array = random.choice([array[1:], array[None], array.astype(random.choice(ODD_TYPES))])
    else:
        array.flat[random.randrange(array.size)] = random.choice([*ODD_VALUES[:12], np.nan, np.inf])
    np.save(written, array)
    changed = io.BytesIO()
    with ZipFile(changed, "w") as archive:
        for member, content in (members | {name: written.getvalue()}).items():
            archive.writestr(member, content)
    return changed.getvalue()


def mutate(data, max_size, seed):
    """Mostly change a value and keep the JSON or the checksums valid, or no other check would be reached."""
    random = Random(seed)
    if random.random() < 0.8:
        with suppress(Exception):  # an earlier mutation broke the file
            return (mutate_archive if data[:2] == b"PK" else mutate_document)(data, random)[:max_size]
    return atheris.Mutate(data, max_size)


def use(fitted):
    row = {column.name: (*column.levels, None)[0] for column in fitted.model.schema.columns}
    blank = dict.fromkeys(row)
    X = [list(row.values()), list(blank.values())]
    tree = getattr(fitted, "trees", [fitted])[-1]
    calls = [(fitted.predict, X), (fitted.predict_one, row), (fitted.shap_values, X), (tree.explain, blank)]
    views = [fitted.to_python, fitted.to_onnx, lambda: fitted.to_sql("rows"), tree.__str__, tree.rules]
    views += [tree.to_html, tree.to_dot, lambda: tree.nodes, lambda: tree.prune(n_leaves=2)]
    views += [lambda: tree.refit(X, tree.predict(X)), lambda: tree.prune(validation=(X, tree.predict(X)))]
    views += [lambda: fitted.to_html(X, fitted.predict(X))]
    if fitted.model.kept_targets:
        calls += [(fitted.predict_quantiles, X, [0, 0.5, 1]), (fitted.predict_interval, row)]
    for call, *arguments in [*calls, *zip(views)]:
        with suppress(ValueError):  # a view that has no meaning for this model
            str(call(*arguments))


def load(data):
    path = Path(scratch, "model.json")
    path.write_bytes(data)
    try:
        fitted = fasttree.load(path)
    except ValueError:
        return
    use(fitted)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    seed(Path(sys.argv[1]))
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        atheris.Setup(sys.argv, load, custom_mutator=mutate)
        atheris.Fuzz()
