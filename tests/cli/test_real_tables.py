"""Tables as people have them, from the file to the model and back."""

import codecs
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import recorded
from python_calamine import CalamineWorkbook

import fasttree


def save(name, rows):
    """Write a file whose rows are parted by spaces here, and whose own spaces are underscores."""
    Path(name).write_text(rows.replace(" ", "\n").replace("_", " ") + "\n", encoding="utf-8")


def predictions(run, arguments):
    return [line.rpartition(",")[2] for line in run(f"predict {arguments}")[0].splitlines()[1:]]


def accuracy(out):
    return float(re.search(r"^tree +([\d.]+)%", out, re.MULTILINE)[1])


def passengers(random, n=891):
    sex, grade = random.choice(["male", "female"], n), random.integers(1, 4, n)
    parties = random.integers(0, 1500, n)
    clean = pd.DataFrame({"Pclass": grade, "Sex": sex, "Fare": (random.gamma(2, 30, n) / grade).round(2)})
    clean["Age"] = np.where(random.random(n) < 0.2, np.nan, random.integers(1, 80, n))
    clean["y"] = (random.random(n) < np.where(sex == "female", 1.3 - 0.3 * grade, 0.15)).astype(int)
    return clean, clean.assign(
        PassengerId=range(1, n + 1),
        Name=[f'Family{party}, Mr. Given{row} "Nick"' for row, party in enumerate(parties)],
        Ticket=[
            f"{['A/5 ', 'PC ', '', '', '', '', '', ''][party % 8]}{17000 + 7 * party}" for party in parties
        ],
        Cabin=[f"{'ABC'[party % 3]}{party % 70}" if party % 4 == 0 else "" for party in parties],
    )


def customers(random, n=2000):
    tenure, monthly = random.integers(0, 72, n), random.uniform(20, 110, n).round(2)
    contract = random.choice(["Month-to-month", "One year", "Two year"], n)
    clean = pd.DataFrame({"tenure": tenure, "Contract": contract, "MonthlyCharges": monthly})
    clean["TotalCharges"] = np.where(tenure > 0, (tenure * monthly).round(2), np.nan)
    risk = np.where((contract == "Month-to-month") & (tenure < 30), 0.8, 0.1)
    clean["y"] = np.where(random.random(n) < risk, "Yes", "No")
    letters = random.choice(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), (n, 5))
    return clean, clean.assign(
        customerID=[f"{random.integers(10_000):04}-{''.join(row)}" for row in letters],
        TotalCharges=clean["TotalCharges"].astype(object).fillna(" "),
    )


@pytest.mark.parametrize("make", [passengers, customers])
def test_a_raw_table_scores_as_the_cleaned_one(run, make):
    for name, table in zip(("clean", "raw"), make(np.random.default_rng(0)), strict=True):
        table.to_csv(f"{name}.csv", index=False)
    clean, raw = (run(f"fit {name}.csv --target y")[0] for name in ("clean", "raw"))
    assert accuracy(raw) == pytest.approx(accuracy(clean), abs=1)
    assert accuracy(raw) > float(re.search(r"^baseline.* ([\d.]+)%", raw, re.MULTILINE)[1]) + 5
    assert "mislead" not in raw


def write_arff(name):
    X, y, result = recorded.load(recorded.results("j48")[name])
    table = X.assign(**{y.name: y})
    kinds = {
        column: "{" + ",".join(map(repr, cells.cat.categories)) + "}" if cells.dtype == "category" else "real"
        for column, cells in table.items()
    }
    header = "".join(f"@attribute '{column}' {kind}\n" for column, kind in kinds.items())
    rows = table.to_csv(header=False, index=False, na_rep="?")
    Path("data.arff").write_text(f"@relation {name}\n{header}@data\n{rows}")
    return X, y, result


@pytest.mark.parametrize("name", ["breast-cancer", "contact-lenses", "iris", "labor"])
@pytest.mark.parametrize("variant", ["pruned", "unpruned"])
def test_c45_on_arff_gives_j48s_probabilities(run, name, variant):
    _, y, result = write_arff(name)
    pruning = "--no-prune" if variant == "unpruned" else ""
    run(f"fit data.arff -t {y.name} --algorithm c45 --folds 2 -o m.json {pruning}")
    run("predict m.json data.arff --proba --out out.csv")
    found = pd.read_csv("out.csv")[[f"probability_{label}" for label in result["classes"]]]
    np.testing.assert_allclose(found, result[variant]["probabilities"], atol=1e-5)


def test_a_nominal_attribute_has_no_order_in_cart(run):
    save("data.arff", "@relation_r @attribute_x_{a,b,c} @attribute_y_{no,yes} @data a,no b,yes c,no")
    assert "2 leaves" in run("fit data.arff --target y")[0]


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_text_identifiers_are_the_librarys(run, algorithm, recwarn):
    codes = {f"alone{share}": [f"c{max(row, 99 - share)}" for row in range(100)] for share in (30, 70, 100)}
    X, y = pd.DataFrame(codes), ["a", "b"] * 50
    X.assign(y=y).to_csv("data.csv", index=False)
    out, _ = run(f"fit data.csv --target y --algorithm {algorithm} --folds 2")
    estimator = {"cart": "CART", "c45": "C45", "id3": "ID3"}[algorithm] + "Classifier"
    getattr(fasttree, estimator)().fit(X, y)
    warned = re.findall(
        r"Column '(\w+)' looks like an identifier", str([str(w.message) for w in recwarn]).replace("\\", "")
    )
    assert re.findall(r"Left out column '(\w+)'", out) == warned != []
    assert ("mislead" in out) == (algorithm != "cart")


def test_one_run_reports_every_column_in_doubt(run):
    save("data.csv", "a,b,c,y 1.5,01/02/2024,p,u lost,01/03/2024,P,U 2.5,01/03/2024,p,v")
    lines = run("fit data.csv --target y", status=1)[1].splitlines()
    assert [re.search(r"column '(\w)'", line)[1] for line in lines] == ["a", "b", "c", "y"]
    assert ["--ignore" in line for line in lines] == [True, True, True, False]


@pytest.mark.parametrize(
    ("cells", "options", "new", "reading"),
    [
        ("10 12 50 -999", "--gap -999", "-999", {"missing": ["-999"]}),
        ("ZA ZA NA NA", "--not-gap NA", "NA", {"not_missing": ["NA"]}),
        ("1_kg 2_kg 8_kg 9_kg", "--unit kg", "7_kg", {"units": ["kg"]}),
        ("1_kg 2_kg 8_kg 9_kg", "", "7", {"column_units": {"x": "kg"}}),
        ("$1 $2 $800 $900", "", "$1.2K", {"currencies": {"x": "$"}}),
        ("1 2 8 lost", "--coerce X", "gone", {"coerced": ["x"]}),
        ("1/20/55 1/20/60 1/20/80 1/20/90", "--past x", "1/20/01", {"past": ["x"]}),
        ("5% 8% 30% 40%", "--unit %", "35%", {"units": ["%"], "percentages": ["x"]}),
        ("a a b B", "--case merge", "b", {"case": "merge"}),
        ("$1 $2 $8 $9", "", "$7", {"currencies": {"x": "$"}}),
        ("1.5 2.5 8.5 9.5", "--decimal point --encoding cp1252", "7,5", {}),
    ],
)
def test_a_model_records_what_its_values_meant(run, cells, options, new, reading):
    save(
        "data.csv",
        "x,y " + " ".join(map(",".join, zip(cells.split(), ("no", "no", "yes", "yes"), strict=True))),
    )
    run(f"fit data.csv --target y --out m.json {options}")
    record = json.loads(Path("m.json").read_text(encoding="utf-8"))["reading"]
    assert {key: record[key] for key in record.keys() - {"version", "checksum"}} == reading
    save("new.csv", f"x;y {new};yes")
    assert "1 of 1\n" in re.search(r"^tree.*\n", run("evaluate m.json new.csv")[0], re.MULTILINE)[0]
    assert predictions(run, "m.json new.csv") == ["yes"]


def test_options_win_over_the_record_and_a_bad_record_is_refused(run):
    save("data.csv", "x,y $10,no $12,no $50,yes -999,yes")
    run("fit data.csv --target y --gap -999 --out m.json")
    assert predictions(run, "m.json data.csv --not-gap -999")[-1] == "no"
    save("new.csv", "x €50")
    assert "'€50' is not in $" in run("predict m.json new.csv", status=1)[1]
    assert predictions(run, "m.json new.csv --unit €") == ["yes"]
    document = json.loads(Path("m.json").read_text())
    for reading in ({"missing": "-999"}, {"units": [1]}, {"case": "upper"}, {"currencies": []}, {"scale": 2}):
        Path("m.json").write_text(json.dumps(document | {"reading": reading}))
        assert f"reading has a {next(iter(reading))!r}" in run("predict m.json data.csv", status=1)[1]


def test_percentages_mean_the_same_in_text_and_in_a_workbook(run):
    save("data.csv", "rate,y 5%,no 8%,no 30%,yes 40%,yes")
    run("fit data.csv --target y --out m.json")
    pl.DataFrame({"rate": [0.06, 0.35]}).write_excel("new.xlsx", column_formats={"rate": "0%"})
    assert predictions(run, "m.json new.xlsx") == ["no", "yes"]


@pytest.mark.parametrize(
    ("cells", "options", "refused", "mended"),
    [
        ("5 8 30 40", "", "6% 35%", "new.csv --unit %"),
        ("5% 8% 30% 40%", "", "6 35", "signs.csv"),
        ("5% 8% 30% 40%", "--unit %", "0.06 0.35", "signs.csv"),
        ("0.05 0.08 0.3 0.4", "--unit %", "6% 35%", "shares.csv"),
    ],
)
def test_percentages_a_hundredfold_off_are_refused(run, cells, options, refused, mended):
    save("data.csv", "x,y {},no {},no {},yes {},yes".format(*cells.split()))
    run(f"fit data.csv --target y --out m.json {options}")
    for name, new in (("new", refused), ("signs", "6% 35%"), ("shares", "0.06 0.35")):
        save(f"{name}.csv", f"x {new}")
    pl.read_csv("new.csv").write_excel("new.xlsx", column_formats={"x": "0%"})
    for name in ("new.csv", "new.xlsx"):
        assert "Column 'x' reads as about" in run(f"predict m.json {name}", status=1)[1]
    assert predictions(run, f"m.json {mended}") == ["no", "yes"]


def test_percentages_of_a_target_and_among_bare_numbers(run):
    save("data.csv", "x,y 1,5.5% 2,8% 3,30% 4,40%")
    run("fit data.csv --target y --out m.json")
    assert "'y' reads as about 19" in run("evaluate m.json data.csv --unit %", status=1)[1]
    save("data.csv", "x,y 0,a 8%,a 30,b 40%,b")
    assert "Row 4, column 'x': '30' lacks the percent sign" in run("fit data.csv --target y", status=1)[1]
    assert "0 to 40\n" in run("fit data.csv --target y --unit %")[0]


def test_a_numbered_level_is_found_however_a_file_writes_its_number(run):
    save("data.csv", "x,y 1.0,a 02,b 2.50,c 3,d 4+,e 4+,e 4+,e")
    run("fit data.csv --target y --categorical x --algorithm id3 --out m.json")
    pl.DataFrame({"x": [1.0, 2.0, 2.5, 3.0]}).write_excel("new.xlsx")
    assert predictions(run, "m.json new.xlsx") == ["a", "b", "c", "d"]
    save("new.csv", "x 1 3.0 2.5")  # text keeps its spelling, and 2.5 may be another code than 2.50
    assert predictions(run, "m.json new.csv") == ["a", "d", "e"]


@pytest.mark.parametrize(
    ("classes", "written", "status"), [("0 1", "0 yes", 1), ("no yes", "0 1", 1), ("no yes", "no maybe", 0)]
)
def test_evaluate_refuses_classes_that_are_written_another_way(run, classes, written, status):
    for name, labels in (("data.csv", classes), ("new.csv", written)):
        save(name, "x,y 1,{} 9,{}".format(*labels.split()))
    run("fit data.csv --target y --out m.json")
    out, err = run("evaluate m.json new.csv", status=status)
    assert "but the model's classes are" in err if status else accuracy(out) == 50


def test_predict_needs_only_the_tested_columns_and_scores_only_cases(run):
    save("data.csv", "x,note,y 1,a,no 2,b,no 5,a,yes 6,b,yes")
    run("fit data.csv --target y --out m.json")
    save("new.csv", "shop,x p,1 q,6 r,2 Total,9  Source:_the_ledger")
    assert predictions(run, "m.json new.csv --totals skip") == ["no", "yes", "no"]
    assert "1 closing note skipped, 1 totals row skipped" in run("predict m.json new.csv --totals skip")[1]


def test_without_a_header_no_column_may_be_absent(run):
    save("data.csv", "no,1,7 no,2,7 yes,5,7 yes,6,7")
    run("fit data.csv --no-header --target 1 --out m.json")
    assert predictions(run, "m.json data.csv --no-header") == ["no", "no", "yes", "yes"]
    save("new.csv", "1,7 6,7")
    assert "no column '3'" in run("predict m.json new.csv --no-header", status=1)[1]


def test_only_and_numbered_classes(run):
    save("data.csv", "n,x,z,y 1,1,lost,0 2,2,1.5,0 3,5,2.5,1 4,6,2.5,1 5,7,3.5,1")
    run("fit data.csv --target y --only N --out m.json")
    assert fasttree.load("m.json").model.schema.names == ["n"]
    out, _ = run("evaluate m.json data.csv")
    assert re.search(r"^0 +2 +0 .*\n1 +0 +3 ", out, re.MULTILINE)


@pytest.mark.parametrize("target", ["species", "year"])
def test_whole_weights_are_copies(run, target):
    table = pd.read_csv("penguins.csv").iloc[::22]
    table = table.assign(w=np.arange(len(table)) % 4)
    table.to_csv("weighted.csv", index=False)
    table.loc[table.index.repeat(table["w"])].drop(columns="w").to_csv("copies.csv", index=False)
    options = f"--target {target} --no-prune --max-depth 1" + " --task regression" * (target == "year")
    assert (
        "4 rows without a target or of weight 0" in run(f"fit weighted.csv {options} --weight W -o w.json")[0]
    )
    run(f"fit copies.csv {options} -o c.json")
    weighted, copied = run("evaluate w.json weighted.csv --weight w")[0], run("evaluate c.json copies.csv")[0]
    scores = [out.partition("\ntree")[2].partition("Leaves")[0].split() for out in (weighted, copied)]
    assert scores[0] == scores[1] != []


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_weights_reach_the_folds(run, algorithm):
    save("data.csv", "x,w,y " + "p,1,a p,1,a p,9,b q,9,a q,1,b q,1,b " * 20)
    assert re.search(
        r"^tree .* 360 of 440", run(f"fit data.csv -t y --weight w --algorithm {algorithm}")[0], re.MULTILINE
    )


def test_a_file_that_is_not_ascii_gets_a_byte_order_mark(run):
    for labels, has_mark in (("是否", True), ("yn", False)):
        save("data.csv", f"x,y a,{labels[0]} b,{labels[1]}")
        run("fit data.csv --target y --out m.json")
        run("predict m.json data.csv --out o.csv")
        assert Path("o.csv").read_bytes().startswith(codecs.BOM_UTF8) == has_mark
        assert run("predict m.json data.csv")[0].startswith("x,")


def test_codes_stay_as_typed_in_a_workbook(run):
    save("data.csv", "x,part,version,count,y 1.50,12E3,1.10,3,a 2.50,14,1.2,4.5,b")
    run("fit data.csv --target y --only x --out m.json")
    run("predict m.json data.csv --out o.xlsx")
    cells = CalamineWorkbook.from_path("o.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert cells[1:] == [[1.5, "12E3", "1.10", 3, "a", "a"], [2.5, "14", "1.2", 4.5, "b", "b"]]


def test_cells_that_were_taken_as_missing_are_counted(run):
    save("data.csv", "x,town,y 1,a,no 2,#REF!,no #DIV/0!,b,no 8,a,yes #DIV/0!,b,no 9,b,yes NA,a,no")
    out, _ = run("fit data.csv --target y --out m.json")
    counted = "Read as missing in 'x', in 2 rows: '#DIV/0!'"
    assert counted in out and "Read as missing in 'town', in 1 row: '#REF!'" in out
    assert counted in run("predict m.json data.csv")[1]


@pytest.mark.parametrize("algorithm", ["cart", "forest"])
def test_long_names_are_shortened_in_the_report_alone(run, algorithm):
    names = [f"How {'much ' * 30}do you {verb} {'it ' * 40}at home?" for verb in ("like", "need")]
    table = pd.DataFrame({names[0]: [1, 1, 5, 5] * 5, names[1]: [1, 5, 1, 5] * 5, "y": list("aabc") * 5})
    table.to_csv("data.csv", index=False)
    out, _ = run(f"fit data.csv --target y --algorithm {algorithm} --out m.json")
    assert max(map(len, out.splitlines())) < 120
    assert "at home? (2)" in out
    assert fasttree.load("m.json").model.schema.names == names
    assert max(map(len, run("splits data.csv --target y")[0].splitlines())) < 200


def test_text_that_is_partly_numbers_gets_a_warning(run):
    cells = ["2010", "2011"] * 4 + ["ask", "new", "old", "sold", "lost"] * 2
    save("data.csv", "x,y " + " ".join(f"{cell},{'ab'[row % 2]}" for row, cell in enumerate(cells)))
    assert "'x' is text, though 44% of its cells are numbers. --coerce x" in run("fit data.csv -t y")[0]
    assert "2010 to 2011" in run("fit data.csv -t y --coerce x")[0]


def test_a_level_that_no_test_lists_is_not_called_new(run):
    save("data.csv", "x,town,y 1,a,p 1,b,q 1,a,p 1,b,q 9,a,r 9,b,r 9,c,r 9,c,r 9,a,r")
    run("fit data.csv --target y --out m.json")
    _, err = run("predict m.json data.csv")
    assert err.endswith("0 unseen levels.\nUnseen or untested in 'town', in 2 rows: 'c'\n")
