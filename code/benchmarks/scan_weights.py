"""Fit the weights of scan's signs, and write them to scan/signs/weights.toml.

    python code/benchmarks/scan_weights.py FOLDER...

Each folder is a book. Its false steps count as meant, but for those that
scan_data/real.txt lists. A logistic regression tells them from slips that are planted
in its confirmed steps. An example scores as high as its best mend.
"""

import argparse
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scan_examples import Example, of_book, of_excerpts
from scipy.optimize import minimize
from scipy.special import expit

from qmdcheck.commands.inputs import inputs
from qmdcheck.scan import signs
from qmdcheck.scan.batches import collect_seldom

# What it costs to misjudge one example of each kind.
COSTS = {
    "search": {"printed": 0.3, "meant": 0, "planted": 1, "real": 5, "slip": 5},
    "report": {"printed": 16, "meant": 24, "planted": 1, "real": 10, "slip": 12},
}
SLIPS = ("planted", "real", "slip")
LASSO, SHARPNESS, FOLDS, PLANTING_RATE = 3.0, 3.0, 5, 0.5
HEADER = "# Written by code/benchmarks/scan_weights.py. Each sign is a function here.\n"


class Table:
    """A row of signs for each step, or for each mend. `starts` part the examples."""

    def __init__(self, purpose: str, examples: list[Example]) -> None:
        rows = [(example, self._rows(purpose, example)) for example in examples]
        self.examples = [example for example, own in rows if own]
        self.counts = np.array([len(own) for _, own in rows if own])
        self.starts = np.cumsum(self.counts) - self.counts
        flat = [row for _, own in rows for row in own]
        self.names = list(flat[0])
        self.signs = np.array([[row[name] for name in self.names] for row in flat])
        self.is_slip = np.array([e.kind in SLIPS for e in self.examples])
        self.costs = np.array([COSTS[purpose][e.kind] for e in self.examples], float)

    @staticmethod
    def _rows(purpose: str, example: Example) -> list[signs.Signs]:
        if purpose == "report":
            return [s.of_step | r for s in example.suspects for r in s.of_repairs]
        is_slip = example.kind in SLIPS
        return [s.of_step for s in example.suspects if s.of_repairs or not is_slip]

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(self.signs @ weights, self.starts)

    def fitted(self, costs: np.ndarray) -> np.ndarray:
        """The lasso shrinks each weight but the constant, and none is negative."""
        penalties = LASSO * (np.array(self.names) != "constant")

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            best = self.scores(weights)
            gaps = self.signs @ weights - np.repeat(best, self.counts)
            shares = np.exp(SHARPNESS * gaps)
            totals = np.add.reduceat(shares, self.starts)
            scores = best + np.log(totals) / SHARPNESS
            errors = costs * (expit(scores) - self.is_slip) / totals
            slope = (shares * np.repeat(errors, self.counts)) @ self.signs
            deviance = costs @ (np.logaddexp(0, scores) - self.is_slip * scores)
            return deviance + penalties @ weights, slope + penalties

        start = np.zeros(len(penalties))
        bounds = [(0 if penalty else None, None) for penalty in penalties]
        return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x

    def held_out_scores(self) -> np.ndarray:
        folds = np.array([zlib.crc32(e.group.encode()) % FOLDS for e in self.examples])
        scores = np.zeros(len(folds))
        for fold in range(FOLDS):
            weights = self.fitted(self.costs * (folds != fold))
            scores[folds == fold] = self.scores(weights)[folds == fold]
        return scores


def write(examples: list[Example]) -> None:
    text = HEADER
    for purpose in COSTS:
        table = Table(purpose, examples)
        weights = zip(table.fitted(table.costs).round(2), table.names, strict=True)
        heaviest = sorted(weights, reverse=True)
        lines = (f"{name} = {weight}\n" for weight, name in heaviest if weight)
        text += f"\n[{purpose}]\n{''.join(lines)}"
    Path(signs.__file__).with_name("weights.toml").write_text(text, "utf-8")


def validate(examples: list[Example]) -> None:
    table = Table("report", examples)
    pairs = zip(table.examples, table.held_out_scores(), strict=True)
    reported = Counter(example.kind for example, score in pairs if score > 0)
    for kind, count in Counter(example.kind for example in examples).items():
        print(f"{kind}: {reported[kind]} of {count} reported when held out")


def _of_folder(folder: Path) -> list[Example]:
    documents = [source.formulas for source in inputs([folder])]
    return of_book(folder.name, documents, PLANTING_RATE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    folders = parser.parse_args().folders
    with ProcessPoolExecutor(initializer=collect_seldom) as pool:
        examples = sum(pool.map(_of_folder, folders), of_excerpts())
    validate(examples)
    write(examples)


if __name__ == "__main__":
    main()
