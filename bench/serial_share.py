"""The share of a forest's fit that more cores cannot shorten: what is serial, or holds the GIL.

Run as `python bench/serial_share.py [TABLE ...]`. It needs py-spy, and leave to trace a process of one's own.

One thread fits the raw frame again and again, while two py-spy processes sample it: one always, and one only
when it holds the GIL. Work counts as parallel if it is in a block that threads would share, without the GIL.
Coding the table counts as serial, though threads share that of a large one.
"""

import subprocess
import sys
import warnings
from collections import Counter
from os import getpid
from pathlib import Path
from signal import SIGINT
from tempfile import TemporaryDirectory
from time import process_time, sleep

from forest_accuracy import TUNED, forest
from real_tables import REAL_TABLES, load

import fasttree

FEWEST_ROWS, MOST_CELLS = 10_000, 1_500_000
SECONDS, SAMPLES_A_SECOND = 2, 1000
AIM = 0.03  # for the defaults
OPTIONS = {"Defaults": {}, "`oob_score`": {"oob_score": True}, "Tuned": TUNED}


def fit_for_a_while(X, y, has_classes, options):
    end = process_time() + SECONDS
    while process_time() < end:
        forest(fasttree, has_classes, **options).fit(X, y)


def is_shared(stack):
    """One thread predicts out of bag in a single call, of which more threads would each take a block."""
    return ("take_blocks" in stack and "share_codes" not in stack) or "means (" in stack


def count_samples(path):
    """Those of the fits, by whether they fell in a shared block."""
    counts = Counter()
    for line in path.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        if "_estimators" in stack:  # and not freeing the last forest
            counts[is_shared(stack)] += int(count)
    return counts


def shares(*fit):
    """Of the time: serial, and holding the GIL in a shared block."""
    record = f"py-spy record --nonblocking -f raw -r {SAMPLES_A_SECOND} -p {getpid()}".split()
    with TemporaryDirectory() as folder:
        always, with_gil = Path(folder, "always"), Path(folder, "with_gil")
        spies = [
            subprocess.Popen([*record, *options], stdout=subprocess.DEVNULL)
            for options in (["--idle", "-o", always], ["--gil", "-o", with_gil])
        ]
        sleep(0.5)  # they attach
        fit_for_a_while(*fit)
        for spy in spies:
            spy.send_signal(SIGINT)
            spy.wait()
        every, held = count_samples(always), count_samples(with_gil)
    return every[False] / every.total(), held[True] / every.total()


def main(names):
    warnings.filterwarnings("ignore", ".*looks like an identifier")
    print(f"Serial + holding the GIL (aim: under {AIM:.0%} with the defaults)\n")
    print(f"| Table | Rows | {' | '.join(OPTIONS)} |\n|---|--:|{'--:|' * len(OPTIONS)}")
    forest(fasttree, False, oob_score=True, **TUNED).fit(*load("Computers"))  # the imports
    for name in names:
        X, y = load(name)
        if len(y) > FEWEST_ROWS:
            X, y = (rows[: max(FEWEST_ROWS, MOST_CELLS // X.shape[1])] for rows in (X, y))
            found = [shares(X, y, REAL_TABLES[name] == "classes", options) for options in OPTIONS.values()]
            cells = [f"{serial:.1%} + {held:.1%}" for serial, held in found]
            print(f"| {name} | {len(y):,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(REAL_TABLES))
