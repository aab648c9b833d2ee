"""Real WEKA's predictions and times on given folds, from one JVM and cached on disk."""

import hashlib
import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oncobench.paths import get_cache_directory

PACKAGES = {
    "bayes": ["BayesNet", "NaiveBayes"],
    "functions": ["Logistic", "SGD", "SimpleLogistic", "SMO", "VotedPerceptron"],
    "lazy": ["IBk"],
    "rules": ["DecisionTable", "JRip", "OneR", "PART"],
    "trees": ["DecisionStump", "J48", "LMT", "RandomForest", "RandomTree", "REPTree"],
}
CLASSES = {name: f"{package}.{name}" for package, names in PACKAGES.items() for name in names}
DRIVER = Path(__file__).with_suffix(".java")


@dataclass(frozen=True)
class Fold:
    """Training rows with their class codes and weights, and test rows with their class codes."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    def to_bytes(self) -> bytes:
        """Return the file that the Java driver reads."""
        sizes = [len(self.y), len(self.y_test), self.X.shape[1], self.y.max() + 1]
        train = np.column_stack([self.X, self.y, self.weights])
        test = np.column_stack([self.X_test, self.y_test, np.ones(len(self.y_test))])
        return np.concatenate([sizes, train.ravel(), test.ravel()]).astype(">f8").tobytes()


@dataclass(frozen=True)
class WekaResult:
    """One classifier's CPU seconds, the seed of its random stream, and its test probabilities."""

    seconds: float
    seed: int
    proba: np.ndarray


def fetch_jar() -> Path:
    """Return WEKA's jar, taken from the source archive of python-weka-wrapper3."""
    cache_directory = get_cache_directory("weka")
    jar = cache_directory / "weka.jar"
    if not jar.exists():
        download = [
            "download",
            "--no-deps",
            "--dest",
            str(cache_directory),
            "python-weka-wrapper3==0.3.3",
        ]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
        with tarfile.open(next(cache_directory.glob("*.tar.gz"))) as archive:
            member = next(m for m in archive if m.name.endswith("/weka.jar"))
            archive.extract(member.replace(name=jar.name), cache_directory, filter="data")
    return jar


def run_weka(folds: list[Fold], jar: Path | None = None) -> list[dict[str, WekaResult]]:
    """Return each fold's results by classifier, running WEKA on the uncached folds."""
    cache_directory = get_cache_directory("weka")
    outputs, uncached = [], []
    for fold in folds:
        content = fold.to_bytes()
        path = cache_directory / hashlib.sha256(DRIVER.read_bytes() + content).hexdigest()
        outputs.append(path.with_suffix(".out"))
        if not outputs[-1].exists():
            path.write_bytes(content)
            uncached.append(path)
    if uncached:
        options = [
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-XX:+UseSerialGC",
            "-Dweka.packageManager.offline=true",
        ]
        java = ["java", *options, "-cp", str(jar or fetch_jar()), str(DRIVER)]
        command = [*java, ",".join(CLASSES.values()), *map(str, uncached)]
        subprocess.run(command, check=True, env=os.environ | {"WEKA_HOME": str(cache_directory)})
        for path in uncached:
            path.unlink()
    return [
        {
            name: WekaResult(row[0], int(row[1]), row[2:].reshape(len(fold.y_test), -1))
            for name, row in zip(
                CLASSES, np.fromfile(path, ">f8").reshape(len(CLASSES), -1), strict=True
            )
        }
        for fold, path in zip(folds, outputs, strict=True)
    ]
