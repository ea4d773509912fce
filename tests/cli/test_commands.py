"""The commands, from arguments to output."""

import csv
import io
import os
import re
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from common import ROOT
from python_calamine import CalamineWorkbook

import fasttree
from fasttree._cli import commands

PENGUINS = pd.read_csv(ROOT / "examples" / "penguins.csv")


@pytest.fixture
def model(run):
    run("fit penguins.csv --target species --out model.json")
    return fasttree.load("model.json")


def process(command, **more):
    environment = os.environ | {"PYTHONPATH": str(Path(fasttree.__file__).parents[1])}
    arguments = [sys.executable, *shlex.split(command)]
    return subprocess.run(arguments, env=environment, stderr=subprocess.PIPE, timeout=120, **more)


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_the_manuals_commands_run(run):
    pages = ("command-line.md", "reading-files.md")
    manual = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)
    for line in re.findall(r"^fasttree (.*)", manual, re.MULTILINE):
        run(line)
    assert Path("tree.svg").read_text(encoding="utf-8").rstrip().endswith("</svg>")
    for flag in re.findall(
        r"--[a-z-]+", "".join(run(f"{name} -h")[0] for name in commands.fasttree.commands)
    ):
        assert flag in manual or flag == "--help"


def test_fit_grows_the_librarys_tree_and_reports_on_it(run):
    out, _ = run("fit penguins.csv --target Species")
    X, y = PENGUINS.drop(columns="species"), PENGUINS["species"]
    assert str(fasttree.CARTClassifier(ccp_alpha="cv").fit(X, y).tree_) in out
    assert "344 rows" in out
    assert re.search(r"sex +category +11 ", out)
    assert re.search(r"body_mass_g +number +2 +2700 to 6300", out)
    assert re.search(r"baseline.*'Adelie'.* 44\.2% +152 of 344", out)

    matrix = np.array(
        re.findall(r"^(?:Adelie|Chinstrap|Gentoo) +(\d+) +(\d+) +(\d+)", out, re.MULTILINE), int
    )
    assert matrix.sum(axis=1).tolist() == [152, 68, 124]
    assert f"{matrix.trace()} of 344" in out
    assert matrix.trace() > 310


@pytest.mark.parametrize("options", ["--algorithm id3", "--algorithm c45 --no-prune", "--no-prune"])
def test_the_score_is_held_out(run, options):
    random = np.random.default_rng(0)
    pd.DataFrame({"x": random.random(200), "y": random.choice(["a", "b"], 200)}).to_csv(
        "noise.csv", index=False
    )
    out, _ = run(f"fit noise.csv --target y {options}")
    assert "out of fold" in out
    assert 70 < int(re.search(r"^tree .* (\d+) of 200", out, re.MULTILINE)[1]) < 130


def test_regression_is_scored_against_the_mean(run):
    out, _ = run("fit penguins.csv --target body_mass_g --out mass.json")
    assert "Left out 2 rows without a target" in out
    assert "Task: regression" in out

    known = PENGUINS.dropna(subset="body_mass_g")
    errors = fasttree.load("mass.json").predict(known) - known["body_mass_g"]
    out, _ = run("evaluate mass.json penguins.csv")
    rmse, mae, r2 = map(float, re.search(r"^tree +(\S+) +(\S+) +(\S+)", out, re.MULTILINE).groups())
    spread = known["body_mass_g"].std(ddof=0)
    assert (rmse, mae) == pytest.approx((np.sqrt(np.mean(errors**2)), errors.abs().mean()), rel=1e-3)
    assert r2 == pytest.approx(1 - (rmse / spread) ** 2, abs=1e-3)
    assert re.search(rf"baseline.*4202\) +{spread:.1f}", out)


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_the_watermelons_get_a_useful_tree(run, algorithm):
    out, _ = run(f"fit textbook/watermelon2.csv --target 好瓜 --algorithm {algorithm}")
    assert "The table is small" in out
    assert int(re.search(r"out of fold.*\n.*\ntree .* (\d+) of 17", out)[1]) < 17
    assert "--keep 编号" in out
    assert "[1] 纹理" in out


def test_an_optimal_tree_finds_what_a_greedy_one_misses_and_says_if_it_is_proved(run):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (400, 6)), columns=list("abcdef"))
    table.assign(y=table.a ^ table.b).to_csv("xor.csv", index=False)
    out, _ = run("fit xor.csv -t y --algorithm optimal --max-depth 2")
    assert "Proved the best: no tree of depth up to 2" in out
    assert "400 of 400" in out

    pd.DataFrame(random.normal(size=(2000, 8)), columns=list("abcdefgy")).to_csv("noise.csv", index=False)
    out, _ = run("fit noise.csv -t y --algorithm optimal --max-depth 6 --time-limit 0.05 --folds 2")
    assert "Not proved the best in 0.05 s" in out
    assert float(re.search(r"^tree .* (\S+)$", out, re.MULTILINE)[1]) < 0.02


def test_splits_show_the_books_gains(run):
    command = "splits textbook/watermelon2.csv --target 好瓜 --algorithm id3"
    assert re.search(r"色泽.* 0\.1081", run(command)[0])
    assert re.search(r"编号.* 0\.9975", run(f"{command} --categorical 编号")[0])


def test_predict_keeps_the_rows_as_typed(run, model):
    out, err = run("predict model.json penguins.csv --proba")
    typed, found = rows_of(Path("penguins.csv").read_text()), rows_of(out)
    assert [row[:8] for row in found] == typed
    assert found[0][8:] == ["prediction", *(f"probability_{name}" for name in model.classes)]
    assert [row[8] for row in found[1:]] == model.predict(PENGUINS).tolist()
    assert np.array([row[9:] for row in found[1:]], float).tolist() == model.predict_proba(PENGUINS).tolist()
    assert "0 unseen levels" in err


def test_predict_counts_unseen_levels_whatever_their_case(run):
    run("fit penguins.csv --target species --only island --out model.json")
    PENGUINS.head(3).assign(island=["Atlantis", "Atlantis", "DREAM"]).to_csv("new.csv", index=False)
    assert "2 unseen levels" in run("predict model.json new.csv --case keep")[1]
    assert "'island', in 2 rows: 'Atlantis'" in run("predict model.json new.csv")[1]


def test_formulas_stay_text(run):
    Path("train.csv").write_text("x,y\n-1,=1+1\n2,@b\n")
    run("fit train.csv --target y --out model.json")
    Path("new.csv").write_text('x,=note\n-1,-2+3\n+2," =A1"\n2,007\n')
    assert rows_of(run("predict model.json new.csv")[0]) == [
        ["x", "'=note", "prediction"],
        ["-1", "'-2+3", "'=1+1"],
        ["+2", "' =A1", "'@b"],
        ["2", "007", "'@b"],
    ]
    run("predict model.json new.csv --out out.xlsx")
    cells = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert cells == [
        ["x", "=note", "prediction"],
        [-1, "-2+3", "=1+1"],
        ["+2", " =A1", "@b"],
        [2, "007", "@b"],
    ]


def test_dates_are_dates_in_a_workbook(run, model):
    typed = ["2024-01-31", "2024-01-31 07:05:09", "2024-01-31 07:05:09+01:00", "2024-02-30", "1850-01-01"]
    PENGUINS.head(5).assign(seen=typed).to_csv("new.csv", index=False)
    run("predict model.json new.csv --out out.xlsx")
    cells = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[-2] for row in cells[1:]] == [date(2024, 1, 31), datetime(2024, 1, 31, 7, 5, 9), *typed[2:]]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "xlsx"])
def test_what_predict_writes_can_be_read_again(run, model, suffix):
    run(f"predict model.json penguins.csv --out out.{suffix}")
    assert "344 of 344" in run(f"evaluate model.json out.{suffix} --target prediction")[0]
    assert rows_of(run(f"predict model.json out.{suffix}")[0])[0][-2:] == ["prediction", "prediction_2"]


@pytest.mark.parametrize("labels", [(0, 1), ("TRUE", "FALSE"), ("01", "1"), (0.5, 1.5)])
def test_labels_of_every_type_are_recognised_again(run, labels):
    Path("data.csv").write_text("x,y\n" + "".join(f"{row}.5,{labels[row > 2]}\n" for row in range(6)))
    run("fit data.csv --target y --task classification --out model.json")
    assert "6 of 6" in run("evaluate model.json data.csv")[0]


@pytest.mark.parametrize("names", [None, [10, 20]])
def test_models_made_in_python(run, names):
    X = np.array([[0.0, 5], [1, 5], [0, 6], [1, 6]])
    fasttree.CARTClassifier().fit(pd.DataFrame(X, columns=names) if names else X, [1, 1, 2, 2]).tree_.save(
        "m.json"
    )
    Path("new.csv").write_text(("20,10" if names else "x1,x0") + "\n6,0\n5,0\n")
    assert [row[-1] for row in rows_of(run("predict m.json new.csv")[0])] == ["prediction", "2", "1"]
    assert "--target" in run("evaluate m.json new.csv", status=1)[1]


def test_a_model_made_in_python_tells_of_a_year_far_ahead(run):
    born = pd.DataFrame({"born": pd.to_datetime(["1950-01-01", "1990-01-01"])})
    fasttree.CARTClassifier().fit(born, ["old", "young"]).tree_.save("m.json")
    Path("new.csv").write_text("Born\n3/14/66\n")
    assert (
        "a date in 2066. If its years of two digits are past, pass --past Born"
        in run("predict m.json new.csv")[1]
    )
    assert run("predict m.json new.csv --past Born")[0].endswith(",old\n")


def test_show_and_export_give_the_trees_views(run, model):
    assert run("show model.json")[0].strip() == str(model)
    assert run("show model.json --rules")[0].strip() == str(model.rules()).strip()
    for kind in ("python", "svg", "html", "dot"):
        assert run(f"export model.json --to {kind}")[0].strip() == getattr(model, f"to_{kind}")().strip()
    run("export model.json --out tree.onnx")
    assert Path("tree.onnx").read_bytes() == model.to_onnx().SerializeToString()

    query, _ = run("export model.json --to sql --table birds --dialect sqlite")
    with closing(sqlite3.connect(":memory:")) as database:
        PENGUINS.to_sql("birds", database)
        assert pd.read_sql(query, database)["prediction"].tolist() == model.predict(PENGUINS).tolist()


def test_a_large_tree_is_cut_short(run):
    pl.DataFrame(np.random.default_rng(0).random((1000, 2)), ["x", "y"]).write_csv("noise.csv")
    out, _ = run("fit noise.csv --target y --no-prune --folds 2")
    assert "1,000 leaves" in out
    assert len(out.splitlines()) < 120


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("fit penguins.csv --target speceis", 1, "Did you mean 'species'"),
        ("fit penguins.csv --target species --ignore iland", 1, "Did you mean 'island'"),
        ("fit penguins.csv", 2, "--target"),
        ("fit absent.csv --target y", 2, "absent.csv"),
        ("fit penguins.csv --target species --max-depth 0", 2, "--max-depth"),
        ("fit penguins.csv --target species --encoding rot13", 2, "--encoding"),
        ("fit penguins.csv --target species --criterion poisson", 1, "gini"),
        ("fit penguins.csv --target species --textbook", 1, "--textbook does not apply"),
        ("fit penguins.csv --target species --algorithm c45 --textbook --min-leaf 5", 1, "--min-leaf"),
        ("fit penguins.csv --target body_mass_g --algorithm c45", 1, "--algorithm cart"),
        ("fit penguins.csv --target species --out absent/model.json", 1, "no folder absent"),
        ("fit penguins.csv --target species --out ./penguins.csv", 1, "overwritten"),
        ("fit penguins.csv --target species --only sex --ignore SEX", 1, "both --only and --ignore"),
        ("fit penguins.csv --target species --weight body_mass_g", 1, "Row 5, column 'body_mass_g'"),
        ("fit penguins.csv --target species --group sex", 1, "Row 5, column 'sex'"),
        ("fit penguins.csv --target species --group SPECIES", 1, "both --target and --group"),
        ("fit penguins.csv --target species --coerce mas", 1, "no column 'mas'"),
        ("fit penguins.csv --target species --algorithm forest --intervals", 1, "a target of amounts"),
        ("fit penguins.csv --target species --no-tune", 1, "--no-tune does not apply"),
        ("predict model.json penguins.csv --interval 0.9", 1, "--intervals"),
        ("predict model.json penguins.csv --interval 90", 2, "--interval"),
        ("predict model.json penguins.csv --out model.json", 1, "overwritten"),
        ("predict model.json textbook/dating.csv", 1, "holds the name"),
        ("predict penguins.csv model.json", 1, "penguins.csv"),
        ("predict model.json penguins.csv --out out.xls", 2, "cannot write .xls"),
        ("export model.json", 2, "--to"),
        ("splits penguins.csv --target species --node 999", 1, "999"),
    ],
)
def test_an_error_is_a_line_or_two(run, model, command, status, message):
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    _, err = run(command, status)
    assert message in err
    assert len(err.splitlines()) <= 2
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_a_damaged_parquet_file_is_a_line_or_two(run):
    run("fit textbook/play_tennis.csv --target play --out model.json")
    table = pl.read_csv("textbook/play_tennis.csv")
    table.with_columns(at=pl.lit(2**62).cast(pl.Datetime("ms"))).write_parquet("bad.parquet")
    assert re.fullmatch("Error: The Parquet file is damaged.*\n", run("predict model.json bad.parquet", 1)[1])


def test_a_panic_in_the_parquet_reader_is_not_printed(run, monkeypatch):
    def panic(_):
        os.write(2, b"thread panicked at\nstack backtrace:\n")
        raise pl.exceptions.PanicException("index out of range")

    pl.read_csv("penguins.csv").write_parquet("penguins.parquet")
    monkeypatch.setattr(pl, "read_parquet", panic)
    _, err = run("fit penguins.parquet --target species", status=1)
    assert err == "Error: The Parquet file is damaged. Copy it or write it again.\n"


def test_a_missing_extra_gives_the_install_command(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "click", None)
    assert 'pip install ".[cli]"' in run("--help", status=1)[1]


def test_standard_input_and_a_closed_pipe(run):
    reader, writer = os.pipe()
    os.close(reader)
    with open("penguins.csv", "rb") as data, open(writer, "wb") as closed:
        fit = process("-m fasttree fit - --target species --out model.json", stdin=data, stdout=closed)
        predict = process("-m fasttree predict model.json penguins.csv", stdout=closed)
    assert (fit.returncode, predict.returncode) == (0, 0)
    assert b"Error" not in fit.stderr + predict.stderr


@pytest.mark.parametrize(
    ("command", "spared"),
    [
        ("--help", "numpy|polars"),
        ("show model.json", "polars|sklearn"),
        ("predict model.json penguins.csv", r"sklearn|fasttree\._fitting"),
        ("fit penguins.csv -t species --first-split island", "sklearn|scipy|pandas|tqdm"),
        ("fit penguins.csv -t species --algorithm optimal --max-depth 1", "sklearn|scipy|pandas|tqdm"),
        ("fit penguins.csv -t year --algorithm forest --trees 5", "sklearn|scipy|pandas|tqdm"),
    ],
)
def test_light_commands_spare_heavy_imports(model, command, spared):
    done = process(f"-X importtime -m fasttree {command}", stdout=subprocess.PIPE)
    assert done.returncode == 0
    assert b"click" in done.stderr
    assert not re.search(rf"\| +({spared})\b", done.stderr.decode())
