"""Results as Markdown. `python bench/report.py results.json` prints them with a row for every peer."""

import json
import sys
from itertools import groupby
from pathlib import Path

FASTEST = "fastest peer"
HEADER = [
    "Work",
    "fasttree",
    "Score",
    "Leaves",
    "Against",
    "Its time",
    "Score",
    "Leaves",
    "Ratio",
    "Target",
    "Met",
]


def read(paths):
    """The cases in files that `--benchmark-json` wrote. A later file's case replaces an earlier one's."""
    runs = (run for path in paths for run in json.loads(Path(path).read_text())["benchmarks"])
    return list({run["fullname"]: run["extra_info"] for run in runs if run["extra_info"]}.values())


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}".rstrip(".")


def cost(side):
    if "bytes" in side:
        return f"{figure(side['bytes'] / 1e6)} MB"
    units = [("s", 1), ("ms", 1e-3), ("µs", 1e-6)]
    unit, size = next((pair for pair in units if side["seconds"] >= pair[1]), units[-1])
    return f"{figure(side['seconds'] / size)} {unit}"


def cells(side):
    return [
        cost(side),
        *(
            format(side[key], form) if key in side else ""
            for key, form in [("score", ".3f"), ("leaves", ",")]
        ),
    ]


def comparisons(case, every_peer):
    """(label, rival, target) for each target whose rival ran."""
    targets, peers = case["targets"], [rival for rival in case["rivals"] if rival["peer"]]
    for rival in case["rivals"]:
        if every_peer or rival["name"] in targets:
            yield rival["name"], rival, targets.get(rival["name"])
    if FASTEST in targets and peers:
        fastest = min(peers, key=lambda rival: rival["seconds"])
        yield f"fastest of {len(peers)}: {fastest['name']}", fastest, targets[FASTEST]


def verdict(ours, rival, target):
    unit = "bytes" if "bytes" in rival else "seconds"
    ratio = rival[unit] / ours[unit]
    if target is None:
        return [f"{figure(ratio)}×", "", ""]
    met = "yes" if ratio >= target else "**no**"
    if target < 1 or unit == "bytes":
        return [f"costs {figure(1 / ratio)}×", f"≤ {round(1 / target, 2):g}×", met]
    return [f"{figure(ratio)}×", f"≥ {target:g}×", met]


def rows(case, every_peer):
    ours = [case["title"], *cells(case["ours"])]
    compared = [
        [label, *cells(rival), *verdict(case["ours"], rival, target)]
        for label, rival, target in comparisons(case, every_peer)
    ]
    for theirs in compared or [[""] * 7]:
        yield ours + theirs
        ours = [""] * len(ours)


def step_rows(steps):
    """What each step of a fit on Dask took."""
    yield ["Step", "Nodes", "Passes", "Moved", "Time"]
    yield ["---"] * 5
    for step in steps:
        counts = [str(step["nodes"] or ""), str(step["passes"])]
        yield [step["step"], *counts, cost(step), cost({"seconds": step["seconds"]})]


def ruled(table):
    return ["| " + " | ".join(row) + " |" for row in table]


def markdown(cases, every_peer=False):
    lines = []
    for group, members in groupby(cases, key=lambda case: case["group"]):
        table = [HEADER, ["---"] * len(HEADER), *(row for case in members for row in rows(case, every_peer))]
        lines += ["", f"### {group}", "", *ruled(table)]
    for case in cases:
        if steps := case["ours"].get("steps"):
            took = cost({"seconds": case["ours"]["seconds"]})
            lines += ["", f"### On Dask, in {took}: {case['title']}", "", *ruled(step_rows(steps))]
    return "\n".join(lines)


if __name__ == "__main__":
    print(markdown(read(sys.argv[1:]), every_peer=True))
