"""Sets Troupe's searchers beside Optuna's samplers. Each finished search is appended to a file, and is not run again.

Optuna's searches take hours and do not depend on Troupe, so their scores are kept in optuna.csv.
"""
import argparse
import csv
import json
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import time
import warnings
from collections import defaultdict
from pathlib import Path

from problems import PROBLEMS

MARKS = (30, 100, 500)
KEPT = Path(__file__).with_name("optuna.csv")


class Troupe:
    """Drives a searcher in the JVM of SearcherPipe."""

    jvm = None

    def __init__(self, method, problem, seed, trials):
        if Troupe.jvm is None:
            source = Path(__file__).with_name("SearcherPipe.java")
            java = Path(os.environ["JAVA_HOME"], "bin", "java") if "JAVA_HOME" in os.environ else "java"
            Troupe.jvm = subprocess.Popen([java, "-XX:+UseSerialGC", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.kinds = {each[0]: each[1] for each in problem.space}
        self.send("search", method, seed, trials)
        for name, kind, terms, *when in problem.space:
            self.send("parameter", name, kind, ",".join(map(str, terms)), *when)

    def send(self, *words):
        print(*words, file=self.jvm.stdin, flush=True)

    def ask(self):
        self.send("ask")
        pairs = [word.split("=") for word in self.jvm.stdout.readline().split()]
        if not pairs:
            raise SystemExit("the searcher's JVM has ended")
        return {name: {"choice": str, "int": int, "logint": int}.get(self.kinds[name], float)(text) for name, text in pairs}

    def tell(self, losses):
        self.send("tell", *losses)


class Optuna:
    def __init__(self, method, problem, seed, _trials):
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        kind = {"optuna-tpe": "TPESampler", "optuna-gp": "GPSampler", "optuna-cma": "CmaEsSampler"}[method]
        self.space = problem.space
        self.study = optuna.create_study(
            sampler=getattr(optuna.samplers, kind)(seed=seed), directions=["minimize"] * (len(problem.reference) or 1))

    def ask(self):
        self.trial = trial = self.study.ask()
        params = {}
        for name, kind, terms, *when in self.space:
            if when and params[when[0]] != when[1]:
                continue
            if kind == "choice":
                params[name] = trial.suggest_categorical(name, terms)
            else:
                suggest = trial.suggest_int if kind.endswith("int") else trial.suggest_float
                params[name] = suggest(name, *terms, log=kind.startswith("log"))
        return params

    def tell(self, losses):
        self.study.tell(self.trial, losses)


def hypervolume(points, reference):
    volume, ceiling = 0, reference[1]
    for a, b in sorted(points):
        if a < reference[0] and b < ceiling:
            volume += (reference[0] - a) * (ceiling - b)
            ceiling = b
    return volume


def search(method, problem, seed, trials):
    """Returns, for each mark, the score, for which lower is better, and the mean milliseconds of the last 20 suggestions."""
    searcher = (Optuna if method.startswith("optuna") else Troupe)(method, problem, seed, trials)
    noise = random.Random(seed)
    seen, true, took, marks = [], [], [], {}
    for count in range(1, trials + 1):
        began = time.perf_counter()
        params = searcher.ask()
        took.append(time.perf_counter() - began)
        true.append(problem.loss(params))
        seen.append(list(true[-1]) if problem.reference else [float(true[-1]) + noise.gauss(0, problem.noise)])
        searcher.tell(seen[-1])
        if count in MARKS:
            score = -hypervolume(true, problem.reference) if problem.reference else float(true[seen.index(min(seen))])
            marks[count] = [score, 1000 * statistics.mean(took[-20:])]
    return marks


def run_one(wanted):
    method, name, seed, trials = wanted
    warnings.simplefilter("ignore")
    problem = next(each for each in PROBLEMS if each.name == name)
    return {"problem": name, "method": method, "seed": seed, "marks": search(method, problem, seed, trials)}


def cell(runs):
    return f"{statistics.median(score for score, _ in runs.values()):.4g}" if runs else "-"


def report(found, problems, methods):
    for mark in MARKS:
        print(f"\n{mark} trials: the median (seeds); a hypervolume is negated\n")
        print("| Problem |", " | ".join(methods), "| Worse quartile of optuna-tpe |")
        print("|---" * (len(methods) + 2) + "|")
        present = [method for method in methods if any(found[problem.name, method, mark] for problem in problems)]
        ranks, times, behind = defaultdict(list), defaultdict(list), []
        for problem in problems:
            runs = {method: found[problem.name, method, mark] for method in methods}
            default = [score for score, _ in found[problem.name, "optuna-tpe", mark].values()]
            quartile = statistics.quantiles(default, method="inclusive")[2] if len(default) > 1 else float("nan")
            print(f"| {problem.name} |", " | ".join(f"{cell(each)} ({len(each)})" for each in runs.values()), f"| {quartile:.4g} |")
            medians = {method: statistics.median(s for s, _ in each.values()) for method, each in runs.items() if each}
            if medians.get("auto", quartile) > quartile:
                behind.append(problem.name)
            if not problem.reference and len(medians) == len(present):
                for method, own in medians.items():
                    ranks[method].append(0.5 + sum((other < own) + (other == own) / 2 for other in medians.values()))
                    times[method] += [ms for _, ms in runs[method].values() if ms is not None]
        print()
        for method, each in ranks.items():
            timed = f", {statistics.median(times[method]):.1f} ms a suggestion" if times[method] else ""
            print(f"{method}: mean rank {statistics.mean(each):.2f} on {len(each)} problems{timed}")
        print("auto is behind that quartile on:", ", ".join(behind) or "none")


def read_kept(found):
    with KEPT.open(newline="") as kept:
        for row in csv.DictReader(kept):
            for mark in MARKS:
                if row[str(mark)]:
                    found[row["problem"], row["method"], mark][int(row["seed"])] = [float(row[str(mark)]), None]


def write_kept(found):
    rows = defaultdict(dict)
    for (problem, method, mark), runs in found.items():
        for seed, (score, _) in runs.items():
            if method.startswith("optuna"):
                rows[method, problem, seed][mark] = score
    with KEPT.open("w", newline="") as kept:
        table = csv.writer(kept, lineterminator="\n")
        table.writerow(["method", "problem", "seed", *MARKS])
        table.writerows([*key, *(rows[key].get(mark, "") for mark in MARKS)] for key in sorted(rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=Path("searchers.jsonl"))
    parser.add_argument("--half", choices=("choose", "report"), default="report")
    parser.add_argument("--problems", default="", help="a regular expression for their names")
    parser.add_argument("--methods", default="auto,optuna-tpe,optuna-gp", help="also tpe, gp, cma_es, random, and optuna-cma if cmaes 0.12 or later is installed")
    parser.add_argument("--seeds", type=int, default=21, help="0 prints what the file has")
    parser.add_argument("--trials", type=int, choices=MARKS, default=MARKS[-1])
    parser.add_argument("--jobs", type=int, default=1, help="how many searches run at once")
    parser.add_argument("--afresh", action="store_true", help=f"ignore {KEPT.name}, as after a change to a problem")
    parser.add_argument("--keep", action="store_true", help=f"write Optuna's scores to {KEPT.name}")
    options = parser.parse_args()
    problems = [each for each in PROBLEMS if each.half == options.half and re.search(options.problems, each.name)]
    methods = options.methods.split(",")
    found = defaultdict(dict)
    if not options.afresh:
        read_kept(found)

    def take(run):
        for mark, figures in run["marks"].items():
            found[run["problem"], run["method"], int(mark)][run["seed"]] = figures

    with options.results.open("a+") as results:
        results.seek(0)
        for line in results:
            take(json.loads(line))
        wanted = [(method, problem.name, seed, options.trials)
                  for seed in range(options.seeds) for problem in problems for method in methods
                  if seed not in found[problem.name, method, options.trials] and not (problem.reference and method == "optuna-gp")]
        with multiprocessing.Pool(options.jobs) as pool:
            for run in pool.imap_unordered(run_one, wanted):
                print(json.dumps(run), file=results, flush=True)
                take(run)
    if options.keep:
        write_kept(found)
    report(found, problems, methods)


if __name__ == "__main__":
    main()
