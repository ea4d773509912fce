"""Draw the headline fits: `python bench/chart.py results.json chart.svg`."""

import sys

from matplotlib import rc_context
from matplotlib.figure import Figure
from report import cost, figure, read


def draw(axes, case):
    ours = {"name": "fasttree", **case["ours"]}
    sides = [ours, *sorted(case["rivals"], key=lambda rival: rival["seconds"])]
    colours = ["#0072b2"] + ["#b0b7bf"] * len(case["rivals"])
    bars = axes.barh([side["name"] for side in sides], [side["seconds"] for side in sides], color=colours)
    ratios = [f"{cost(side)} ({figure(side['seconds'] / ours['seconds'])}×)" for side in sides[1:]]
    axes.bar_label(bars, [cost(ours), *ratios], padding=4)
    axes.set_title(
        case["title"].removeprefix("CART ").replace(", float32", ""),
        loc="left",
        fontsize=10,
        fontweight="bold",
    )
    axes.set(xticks=[], xmargin=0.45)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def main(*paths):
    cases = [case for case in read(paths[:-1]) if case["group"] == "Headline" and "float32" in case["title"]]
    with rc_context({"font.size": 9, "svg.hashsalt": "fasttree"}):
        picture = Figure(figsize=(11, 4.8), layout="constrained")
        picture.suptitle("Time to fit one tree on one thread, float32 (shorter is better)")
        for axes, case in zip(picture.subplots(2, 2, height_ratios=[8, 5]).T.flat, cases, strict=True):
            draw(axes, case)
        picture.savefig(paths[-1], metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
