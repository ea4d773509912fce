"""Peers that run in a process of their own: Weka's J48 and R's rpart. Only their model building is timed."""

import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from tables import load
from timing import Rival

WEKA = Path("/usr/share/java/weka.jar")  # Debian's `weka`

RPART = """
library(rpart)
train <- read.csv("train.csv"); test <- read.csv("test.csv")
control <- rpart.control(xval = 10, {control})
seconds <- system.time(model <- rpart(y ~ ., train, method = "class", control = control))[["elapsed"]]
path <- model$cptable; best <- which.min(path[, "xerror"])
model <- prune(model, path[which(path[, "xerror"] <= path[best, "xerror"] + path[best, "xstd"])[1], "CP"])
cat(seconds, mean(predict(model, test, type = "class") == test$y), sum(model$frame$var == "<leaf>"))
"""


def output(command, folder=None, env=None):
    return subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True, text=True).stdout


def frames(recipe):
    table = load(recipe)
    return {
        "train": pd.DataFrame(table.X).assign(y=table.y),
        "test": pd.DataFrame(table.X_test).assign(y=table.y_test),
    }


def arff(frame, levels):
    kinds = {
        name: "{" + ",".join(map(str, levels[name])) + "}" if name in levels else "numeric" for name in frame
    }
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    return f"@relation table\n{header}@data\n" + frame.to_csv(header=False, index=False, na_rep="?")


def j48(recipe):
    def measure():
        parts = frames(recipe)
        rows = pd.concat(parts.values())
        levels = {name: sorted(set(rows[name])) for name in [*rows.select_dtypes(exclude="number"), "y"]}
        with TemporaryDirectory() as folder:
            for name, frame in parts.items():
                Path(folder, f"{name}.arff").write_text(arff(frame, levels))
            learn = ["weka.classifiers.trees.J48", "-t", "train.arff", "-T", "test.arff"]
            text = output(["java", "-cp", WEKA, *learn], folder)
        seconds, correct, leaves = (
            float(re.findall(rf"{label}\s*:?\s*([\d.]+)", text)[-1])
            for label in ("Time taken to build model", "Correctly Classified Instances", "Number of Leaves")
        )
        return {"seconds": seconds, "score": correct / len(parts["test"]), "leaves": int(leaves)}

    return Rival("J48", measure, peer="J48", installed=WEKA.exists() and bool(shutil.which("java")))


def rpart(name, recipe, control):
    def measure():
        with TemporaryDirectory() as folder:
            for part, frame in frames(recipe).items():
                frame.to_csv(Path(folder, f"{part}.csv"), index=False)
            seconds, score, leaves = output(["Rscript", "-e", RPART.format(control=control)], folder).split()
        return {"seconds": float(seconds), "score": float(score), "leaves": int(leaves)}

    return Rival(name, measure, peer="rpart", installed=bool(shutil.which("Rscript")))
