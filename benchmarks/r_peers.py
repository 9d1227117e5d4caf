"""glmnet and rpart, timed inside R once they have their data."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.io import mmwrite
from scipy.sparse import csr_array

from benchmarks import peers
from benchmarks.harness import TEXT_SETS, Absent, rows_of
from benchmarks.peer_training import timed

PACKAGES = "library(glmnet); library(doParallel); library(rpart)"


class ElasticNet:
    """The finished matrix, and the path of lambdas that glmnet would choose for it."""

    def __init__(self, name, alpha, steps):
        frame = rows_of(name)
        self.alpha, self.is_table, self.labels = alpha, name not in TEXT_SETS, frame["label"]
        if self.is_table:
            columns = frame.drop("label")
            levels = [column for column, kind in columns.schema.items() if not kind.is_numeric()]
            baselines = [f"{column}_{columns[column].min()}" for column in levels]
            self.matrix = columns.to_dummies(levels).drop(baselines).to_numpy().astype(float)
            scaled = self.matrix / self.matrix.std(axis=0)
        else:
            self.matrix = scaled = peers.vectoriser("tfidf").fit_transform(frame["text"])
        truth = self.labels.to_dummies().to_numpy()
        largest = np.abs(scaled.T @ (truth - truth.mean(axis=0))).max() / (len(frame) * alpha)
        end = 0.0001 if self.is_table else 0.01
        self.lambdas = np.geomspace(largest, largest * end, steps).tolist()

    def write(self, folder):
        mmwrite(folder / "x.mtx", csr_array(self.matrix))
        (folder / "y.txt").write_text("\n".join([*self.labels.cast(str), ""]))
        np.savetxt(folder / "settings.txt", [self.alpha, self.is_table, *self.lambdas])

    def cv_glmnet(self, patience):
        return _run("glmnet", self.write, patience)


def rpart(name, patience):
    return _run("rpart", lambda folder: rows_of(name).write_csv(folder / "rows.csv"), patience)


def _run(method, write, patience):
    if not shutil.which("Rscript") or subprocess.call(
        ["Rscript", "-e", PACKAGES], stderr=subprocess.DEVNULL
    ):
        raise Absent("it needs R with glmnet, doParallel and rpart")
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        script = Path(__file__).with_name("peers.R")
        return timed(["Rscript", script, method, folder], patience)
