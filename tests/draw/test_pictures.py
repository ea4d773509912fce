"""The SVG picture and the page, as Chromium lays them out, and DOT, as Graphviz draws it."""

import os
import re
import shutil
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from shown import AWKWARD, MODELS, as_shown, awkward_tree, deepest_tree, mixed_table
from sklearn.base import clone

from fasttree import CARTClassifier, CARTRegressor, ID3Classifier


def program(name):
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not on PATH")
    return path


@pytest.fixture(scope="module")
def browser():
    path, is_root = program("chromium"), hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, chromium_sandbox=not is_root, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(offline=True)


@pytest.fixture
def visit(tab, tmp_path):
    """Open a page from a file. It must fetch nothing else, and raise no error."""

    def open_page(html):
        path = tmp_path / "tree.html"
        path.write_text(html, encoding="utf-8")
        tab.goto(path.as_uri())
        assert [request.url for request in tab.requests() if "tree.html" not in request.url] == []
        return tab

    yield open_page
    assert tab.page_errors() == []


def words(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def drawn_by_graphviz(tree):
    run = subprocess.run(
        [program("dot"), "-Tsvg"], input=tree.to_dot().encode(), capture_output=True, check=True
    )
    return run.stdout


def crowded_trees():
    rng = np.random.default_rng(0)
    yield from (clone(model).fit(*mixed_table(9, 0.15)).tree_ for model in MODELS.values())
    names = ["W" * 50, "月收入与家庭年度可支配收入之比例（千元）", "illicit", "MÜNCHEN ЖЩЮ", "mm@%"]
    X = pd.DataFrame({name: rng.choice([a + b for a in names for b in "123"], 900) for name in names})
    y = rng.choice([a + b for a in names for b in "123"], 900)
    yield from (CARTClassifier(max_leaf_nodes=n).fit(X, y).tree_ for n in (5, 30, 300))
    yield ID3Classifier().fit(pd.DataFrame({"a": (np.arange(900) % 90).astype(str)}), y).tree_
    yield CARTRegressor().fit([[0]], [1e300]).tree_


@pytest.mark.parametrize("font", [None, "DejaVu Sans"])
def test_nothing_overlaps_or_leaves_the_picture(tab, font):
    for tree in crowded_trees():
        tab.set_content(f"<style>text {{ font-family: {font or 'inherit'} }}</style>{tree.to_svg()}")
        [frame, *parts] = tab.evaluate(
            """[...document.querySelectorAll("svg, text, rect[stroke], rect[fill='#E4E8EC']")].map(part => {
                const {x, y, width, height} = part.getBoundingClientRect();
                return {x, y, right: x + width, bottom: y + height, name: part.outerHTML.slice(0, 200),
                        isBox: part.hasAttribute("stroke")};
            })"""
        )
        assert all(holds(frame, part) for part in parts)
        for a, b in combinations(parts, 2):
            assert is_apart(a, b) or (a["isBox"] and holds(a, b)), (a["name"], b["name"])


def holds(outer, inner):
    starts_inside = outer["x"] <= inner["x"] and outer["y"] <= inner["y"]
    return starts_inside and inner["right"] <= outer["right"] and inner["bottom"] <= outer["bottom"]


def is_apart(a, b):
    """The boxes of neighbouring lines of text share their blank margins."""
    across = min(a["right"], b["right"]) - max(a["x"], b["x"])
    down = min(a["bottom"], b["bottom"]) - max(a["y"], b["y"])
    return across <= 0 or down <= 4


def test_bars_show_the_class_shares():
    svg = CARTClassifier().fit([[0]] * 4, ["a", "b", "b", "b"]).tree_.to_svg()
    track, *parts = map(float, re.findall(r'width="([\d.]+)" height="16"', svg))
    assert parts == [track / 4, 3 * track / 4]


def test_a_large_tree_is_cut_and_says_what_it_hides():
    rng = np.random.default_rng(0)
    tree = CARTRegressor(max_leaf_nodes=300).fit(rng.random((900, 3)), rng.random(900)).tree_
    for svg in (tree.to_svg(), tree.to_svg(max_depth=2), tree.to_svg(max_depth=0)):
        hidden = [int(count) for count in re.findall(r">\+ (\d+) leaves<", svg)]
        n_tips = svg.count('height="16" fill="#E4E8EC"')
        assert n_tips <= 40
        assert sum(hidden) + n_tips - len(hidden) == 300
        assert "Cut at depth" in svg
    assert "leaves<" not in tree.to_svg(max_depth=tree.depth)
    assert tree._repr_svg_() == tree.to_svg()
    with pytest.raises(ValueError, match="max_depth"):
        tree.to_svg(max_depth=-1)


def test_a_node_of_many_levels_shows_the_commonest():
    levels = [*range(100), *range(100), 77]
    tree = ID3Classifier(categorical_features=[0]).fit(np.c_[levels], np.array(levels) % 2).tree_
    assert {"77", "62 rarer levels", "124 rows"} <= set(words(tree.to_svg()))


@pytest.mark.parametrize(("last", "side"), [(0, "≤ 5"), (1, "> 5")])
def test_pictures_show_where_a_missing_value_goes(last, side):
    tree = CARTClassifier().fit([[1], [2], [8], [9], [np.nan]], [0, 0, 1, 1, last]).tree_
    for shown in (words(tree.to_svg()), words(drawn_by_graphviz(tree))):
        assert f"{side} or missing" in shown


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_text_stays_text(text, visit):
    tree, shown = awkward_tree(text), as_shown(text)
    assert words(tree.to_svg()).count(shown) == 4  # in the legend, the node, the branch and the leaf
    assert words(drawn_by_graphviz(tree)).count(shown) == 3
    page = visit(tree.to_html())
    assert f"{shown} = {shown} → {shown}" in page.inner_text("#branches")
    assert shown in page.inner_text("#importances")
    assert f"{shown} = {shown}" in page.inner_text("#rules")


@pytest.mark.parametrize("name", MODELS)
def test_dot_has_every_node_under_its_parent(name):
    tree = clone(MODELS[name]).fit(*mixed_table(10, 0.1)).tree_
    edges = re.findall(r"<title>(\d+)&#45;&gt;(\d+)</title>", drawn_by_graphviz(tree).decode())
    assert set(edges) == {(str(node.parent), str(node.id)) for node in tree.nodes[1:]}


def test_the_page_folds_and_holds_the_rules_and_importances(visit):
    X, y = mixed_table(11, 0.1)
    model = CARTClassifier(max_leaf_nodes=50).fit(X, y)
    page = visit(model.tree_.to_html())
    leaves = page.locator("#branches .line:visible")
    assert 0 < leaves.count() < 50
    page.click("#unfold")
    assert leaves.count() == 50
    page.click("#node-1 > summary")
    assert leaves.count() == 50 - model.tree_.nodes[0].children[1] // 2
    page.click("#fold")
    assert leaves.count() == 0
    conditions = page.locator("#rules td:nth-child(2)").all_inner_texts()
    assert conditions == [rule.condition for rule in model.tree_.rules()]
    ranked = X.columns[np.argsort(-model.feature_importances_)]
    assert page.locator("#importances td:first-child").all_inner_texts() == list(ranked)


def test_a_very_deep_tree_keeps_its_shape_in_the_page(visit):
    tree = deepest_tree(700)  # deeper than a browser nests elements
    page = visit(tree.to_html())
    pairs = page.evaluate(
        "[...document.querySelectorAll('details details')].map(node => [node.id, node.parentNode.id])"
    )
    assert len(pairs) > 650
    assert all(parent == f"node-{tree.nodes[int(node[5:])].parent}" for node, parent in pairs)


def test_every_picture_of_a_tree_5000_deep():
    tree = deepest_tree(5000)
    assert "+ 4,990 leaves" in words(tree.to_svg())
    assert words(tree.to_svg(max_depth=5000)).count("x0") == 4999
    assert tree.to_dot().count(" -> ") == 9998
    assert tree.to_html().count("<details id") == 4999


def test_several_outputs_are_drawn_but_have_no_page():
    tree = CARTRegressor().fit([[0], [1]], [[1, 10], [2, 30]]).tree_
    assert "[2, 30]" in words(tree.to_svg())
    assert "[2, 30]" in tree.to_dot()
    with pytest.raises(ValueError, match="to_html"):
        tree.to_html()


def test_a_branch_of_ordered_levels_shows_their_range():
    X = pd.DataFrame({"size": pd.Categorical(list("abcd"), ordered=True)})
    svg = CARTClassifier().fit(X, [0, 0, 1, 1]).tree_.to_svg()
    assert ">≤ b<" in svg
    assert ">≥ c<" in svg
