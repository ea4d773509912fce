"""Each option that a refusal offers is followed, at fit and again at predict and evaluate."""

import re
from pathlib import Path

import pytest

# Each has six cells of a column x, with an underscore for a space.
TROUBLES = {
    "words": "1.5 lost 2.5 gone 3.5 4.5",
    "many words": "1 2 1 2 1 ask_us it's_lost $HOME x y 1 2",
    "dashes": "- - - -- 5.5 12.5",
    "a word among units": "1.5_bhp 2_bhp tbc_bhp 7_bhp 8_bhp 9_bhp",
    "two units": "1.5_kmpl 2_kmpl 3_km/kg 7_kmpl 8_kmpl 9_kmpl",
    "units on both sides": "Rs._1.5_lakh Rs._2_lakh Rs._3_crore Rs._7_lakh Rs._8_lakh Rs._9_lakh",
    "a unit on some": "1.5 2.5 4_kg 2_kg 9.5 1.5",
    "a unit on most": "1_kg 2_kg 3.5 7_kg 8_kg 9_kg",
    "two currencies": "$1 €2 $3 $7 $8 €9",
    "a doubtful mark": "1.234 2 3 2 7 9",
    "two marks": "1.5 2.5 3,5 2.5 1.5 7.5",
    "a doubtful date": "01/02/2024 01/03/2024 01/03/2024 02/03/2024 02/04/2024 03/04/2024",
    "a doubtful century": "1/20/60 1/20/62 1/20/64 1/20/80 1/20/82 1/20/84",
    "a word among dates": "2024-01-31 soon 2024-02-01 2024-02-03 2024-02-04 2024-02-05",
    "case": "a A a b b b",
    "a missing percent sign": "5% 8% 9 30% 40% 50%",
}
FILES = {
    name: "x;n;y\n"
    + "".join(f"{cell.replace('_', ' ')};1;{'ab'[row % 6 > 2]}\n" for row, cell in enumerate(cells.split()))
    for name, cells in TROUBLES.items()
} | {
    "a total": "x;n;y\np;2;a\nq;2;a\np;5;a\nq;7;b\np;9;b\nTotal;25;b\n",
    "a second header": "id;x;y\n;Response;Response\n"
    + "".join(f"{9 + 7 * n};{'pq'[n % 2]};{'ab'[n % 2]}\n" for n in range(12)),
    "a short row": "x;n;y\n1;2;a\n3;a\n8;2;b\n",
    "a word in the target": "x;y\n1;1.5\n2;lost\n3;2.5\n7;8.5\n8;9.5\n",
    "an encoding": "x;y\nOrlé;a\nNice;b\n".encode("cp1252"),
}
VALUE = r"(?:'(?:[^']|'\\'')*'(?!\\)|[\w%/+-]+(?:\.\d+)?(?:\.(?= -| to))?)"


def offered(refusal):
    """The options in a message, where those that stand side by side go together."""
    refusal = refusal.replace("--encoding, such as", "--encoding")
    return [found[0].strip() for found in re.finditer(rf"(?:(?<![\w'])--[a-z-]+ {VALUE} ?)+", refusal)]


def save(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize("trouble", FILES)
def test_a_mend_at_fit_serves_the_whole_job(run, trouble):
    save("data.csv", FILES[trouble])
    fit = "fit data.csv --target y --out m.json --folds 2"
    mends = offered(run(fit, status=1)[1])
    assert mends
    for mend in mends:
        if mend == "--keep-row 2":  # the header's words are then strays among the numbers of `id`
            mend += " --ignore id"
        run(f"{fit} {mend}")
        # A model records what the values meant, but not how one file is laid out or spelt.
        again = mend if re.match(r"--(encoding|decimal|dates|totals|skip-row|keep-row)", mend) else ""
        again = again.removesuffix(" --ignore id")
        assert "prediction" in run(f"predict m.json data.csv {again}")[0]
        assert (
            "These are the rows that the model was fitted on" in run(f"evaluate m.json data.csv {again}")[0]
        )


@pytest.mark.parametrize(
    ("clean", "trouble"),
    [
        *(
            ("1 2 8 9", name)
            for name in ("words", "many words", "dashes", "two units", "a unit on some", "two marks")
        ),
        ("1 2 8 9", "a doubtful mark"),
        ("1_bhp 2_bhp 8_bhp 9_bhp", "a word among units"),
        ("1_kmpl 2_kmpl 8_kmpl 9_kmpl", "two units"),
        ("1_lb 2_lb 8_lb 9_lb", "a unit on most"),
        ("$1 $2 $8 $9", "two currencies"),
        ("a a b b", "case"),
        *(
            ("1961-01-01 1962-01-01 2024-03-01 2024-03-02", name)
            for name in ("a doubtful date", "a doubtful century", "a word among dates")
        ),
    ],
)
def test_a_mend_works_on_a_new_file(run, clean, trouble):
    rows = zip(clean.split(), "aabb", strict=True)
    save("old.csv", "x,y\n" + "".join(f"{x.replace('_', ' ')},{y}\n" for x, y in rows))
    save("new.csv", FILES[trouble])
    run("fit old.csv --target y --out m.json --folds 2")
    for command in ("predict", "evaluate"):
        mends = offered(run(f"{command} m.json new.csv", status=1)[1])
        assert mends
        for mend in mends:
            run(f"{command} m.json new.csv {mend}")


def test_amounts_stay_amounts_once_a_stray_is_missing(run):
    rows = [f"{51.5 + 7 * n} bhp,{'high' if n > 6 else 'low'}" for n in range(14)]
    save("old.csv", "\n".join(["power,band", *rows, "tbc bhp,low"]))
    save("new.csv", "power\n55.0 bhp\n140.0 BHP\n")
    for mend in ("--gap 'tbc bhp'", "--coerce power"):
        run(f"fit old.csv --target band --out m.json {mend}")
        assert run("predict m.json new.csv")[0].splitlines()[1:] == ["55.0 bhp,low", "140.0 BHP,high"]
