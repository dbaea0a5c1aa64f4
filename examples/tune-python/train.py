"""Trains a network with one hidden layer to tell three cultivars of wine apart. wine.md credits the data.

It needs only Python. After each epoch it saves a checkpoint, and prints its loss on the wines that are held out.
"""

import argparse
import csv
import json
import math
import os
import random
import statistics
from pathlib import Path

Matrix = list[list[float]]
Wine = tuple[list[float], int]
CULTIVARS = 3


def load() -> tuple[list[Wine], list[Wine]]:
    """Returns the wines to train on and every third one to test on, scaled by what the former show."""
    with open("wine.csv", newline="") as file:
        rows = [[float(cell) for cell in row] for row in list(csv.reader(file))[1:]]
    train = [row for index, row in enumerate(rows) if index % 3]
    scales = [(statistics.fmean(column), statistics.pstdev(column)) for column in list(zip(*train))[:-1]]

    def scaled(row: list[float]) -> Wine:
        return [(value - mean) / spread for value, (mean, spread) in zip(row, scales)] + [1.0], int(row[-1])

    return [scaled(row) for row in train], [scaled(row) for row in rows[::3]]


def times(matrix: Matrix, vector: list[float]) -> list[float]:
    return [sum(weight * value for weight, value in zip(row, vector)) for row in matrix]


def forward(layers: list[Matrix], inputs: list[float]) -> tuple[list[float], list[float]]:
    """Returns the hidden layer's values, and the probability of each cultivar."""
    hidden = [math.tanh(value) for value in times(layers[0], inputs)] + [1.0]
    scores = times(layers[1], hidden)
    odds = [math.exp(score - max(scores)) for score in scores]
    return hidden, [each / sum(odds) for each in odds]


def learn(layers: list[Matrix], memory: list[Matrix], wine: Wine, args: argparse.Namespace) -> None:
    """Takes one step. The memory is each weight's velocity under SGD, and its squared gradients under AdaGrad."""
    inputs, cultivar = wine
    hidden, chances = forward(layers, inputs)
    late = [chance - (index == cultivar) for index, chance in enumerate(chances)]
    early = [
        (1 - value**2) * sum(error * row[unit] for error, row in zip(late, layers[1]))
        for unit, value in enumerate(hidden[:-1])
    ]
    for layer, remembered, errors, values in zip(layers, memory, (early, late), (inputs, hidden)):
        for row, kept, error in zip(layer, remembered, errors):
            for index, value in enumerate(values):
                gradient = error * value + args.decay * row[index]
                if args.optimizer == "sgd":
                    kept[index] = args.momentum * kept[index] + gradient
                    row[index] -= args.rate * kept[index]
                else:
                    kept[index] += gradient**2
                    row[index] -= args.rate * gradient / (math.sqrt(kept[index]) + 1e-8)


def measure(layers: list[Matrix], wines: list[Wine]) -> dict[str, float]:
    answers = [(forward(layers, inputs)[1], cultivar) for inputs, cultivar in wines]
    return {
        "loss": statistics.fmean(-math.log(max(chances[right], 1e-15)) for chances, right in answers),
        "accuracy": statistics.fmean(chances[right] == max(chances) for chances, right in answers),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=0.01)
    parser.add_argument("--hidden", type=int, default=8)
    parser.add_argument("--decay", type=float, default=0.0)
    parser.add_argument("--optimizer", choices=["sgd", "adagrad"], default="sgd")
    parser.add_argument("--momentum", type=float, default=0.0)
    parser.add_argument("--epochs", type=int, default=16)
    args = parser.parse_args()
    train, test = load()

    if last := os.environ.get("TROUPE_CHECKPOINT_DIR"):
        done, layers, memory = json.loads(Path(last, "state.json").read_text())
    else:
        dice = random.Random(0)
        shapes = [(args.hidden, len(train[0][0])), (CULTIVARS, args.hidden + 1)]
        done = 0
        layers = [[[dice.gauss(0, width**-0.5) for _ in range(width)] for _ in range(rows)] for rows, width in shapes]
        memory = [[[0.0] * width for _ in range(rows)] for rows, width in shapes]

    for epoch in range(done + 1, args.epochs + 1):
        for wine in random.Random(epoch).sample(train, len(train)):
            learn(layers, memory, wine, args)
        folder = Path("checkpoint")
        folder.mkdir(exist_ok=True)
        (folder / "state.json").write_text(json.dumps([epoch, layers, memory]))
        print(json.dumps({**measure(layers, test), "checkpoint": str(folder)}))


if __name__ == "__main__":
    main()
