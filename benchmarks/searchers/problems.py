"""The problems of the searchers' benchmark. All are minimized.

Constants of the searchers may be chosen on the half `choose` only. The half `report` is for the manual.
No optimum lies at the centre of its box, where some searchers start.
"""
import functools
import random
from dataclasses import dataclass
from math import cos, e, exp, log2, log10, pi, sin, sqrt
from typing import Callable


@dataclass
class Problem:
    name: str
    half: str
    # Each parameter is (name, kind, terms), or (name, kind, terms, choice, value) if it exists only under that value.
    space: list
    loss: Callable
    # The searcher sees the loss plus noise of this deviation, and is scored by the true loss of the trial that looked best.
    noise: float = 0
    # With two objectives: the corner from which the hypervolume is measured.
    reference: tuple = ()


PROBLEMS = []


def box(name, half, bounds, function, shift=0.0, turn=False, **more):
    """Adds a function of a vector. `shift` moves it by up to that share of each range, and `turn` rotates it."""
    draw = random.Random(name)
    offset = [draw.uniform(-shift, shift) * (high - low) for low, high in bounds]
    turns = [(*draw.sample(range(len(bounds)), 2), draw.uniform(0, 2 * pi)) for _ in range(4 * len(bounds) if turn else 0)]

    def loss(params):
        x = [params[f"x{i}"] - offset[i] for i in range(len(bounds))]
        for i, j, angle in turns:
            x[i], x[j] = cos(angle) * x[i] - sin(angle) * x[j], sin(angle) * x[i] + cos(angle) * x[j]
        return function(x)

    PROBLEMS.append(Problem(name, half, [(f"x{i}", "uniform", each) for i, each in enumerate(bounds)], loss, **more))


def sphere(x):
    return sum(v * v for v in x)


def ellipsoid(x):
    return sum(1000 ** (i / (len(x) - 1)) * v * v for i, v in enumerate(x))


def rosenbrock(x):
    return sum(100 * (b - a * a) ** 2 + (a - 1) ** 2 for a, b in zip(x, x[1:]))


def zakharov(x):
    slope = sum(0.5 * (i + 1) * v for i, v in enumerate(x))
    return sphere(x) + slope**2 + slope**4


def ackley(x):
    return 20 + e - 20 * exp(-0.2 * sqrt(sphere(x) / len(x))) - exp(sum(cos(2 * pi * v) for v in x) / len(x))


def rastrigin(x):
    return sum(10 + v * v - 10 * cos(2 * pi * v) for v in x)


def griewank(x):
    return 1 + sphere(x) / 4000 - functools.reduce(lambda a, b: a * b, (cos(v / sqrt(i + 1)) for i, v in enumerate(x)))


def levy(x):
    w = [1 + (v - 1) / 4 for v in x]
    middle = sum((v - 1) ** 2 * (1 + 10 * sin(pi * v + 1) ** 2) for v in w[:-1])
    return sin(pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + sin(2 * pi * w[-1]) ** 2)


def styblinski_tang(x):
    return sum(v**4 - 16 * v * v + 5 * v for v in x) / 2


def schwefel(x):
    return sum(418.9829 - v * sin(sqrt(abs(v))) for v in x)


def michalewicz(x):
    return -sum(sin(v) * sin((i + 1) * v * v / pi) ** 20 for i, v in enumerate(x))


def branin(x):
    return (x[1] - 5.1 * x[0] ** 2 / (4 * pi**2) + 5 * x[0] / pi - 6) ** 2 + 10 * (1 - 1 / (8 * pi)) * cos(x[0]) + 10


def eggholder(x):
    a, b = x[0], x[1] + 47
    return -b * sin(sqrt(abs(a / 2 + b))) - a * sin(sqrt(abs(a - b)))


def lunacek(x):
    """Two funnels under ripples. The wider one is the worse."""
    wide = len(x) + 0.6 * sum((v + 2.96) ** 2 for v in x)
    return min(sum((v - 2.5) ** 2 for v in x), wide) + 10 * sum(1 - cos(2 * pi * (v - 2.5)) for v in x)


def wells(dimensions, count):
    """Returns a sum of Gaussian wells, of which the deeper are the narrower."""
    draw = random.Random(dimensions)
    each = [([draw.uniform(0.1, 0.9) for _ in range(dimensions)], 1 + i / 2, 0.3 - 0.15 * i / count) for i in range(count)]
    return lambda x: -max(depth * exp(-sphere([a - b for a, b in zip(x, at)]) / (2 * width**2)) for at, depth, width in each)


def network(p):
    best_rate = {"relu": -3, "tanh": -2, "gelu": -3.5, "elu": -1.5}[p["unit"]]
    return ((log10(p["rate"]) - best_rate) ** 2 / 4 + (log2(p["width"]) - 7.5) ** 2 / 20 + abs(p["layers"] - 5) / 10
            + (p["dropout"] - 0.03 * p["layers"]) ** 2 + {"relu": 0.1, "tanh": 0.3, "gelu": 0, "elu": 0.2}[p["unit"]])


def switches(p):
    costs = sum((3 * "abcde".index(p[f"c{i}"]) + 2 * i + 1) % 5 for i in range(6))
    return costs + 2 * (p["c0"] == p["c1"]) + sum((p[f"n{i}"] - 3 * i - 2) ** 2 for i in range(3)) / 10


def optimizers(p):
    if p["kind"] == "sgd":
        return 0.1 + (log10(p["rate"]) + 1.5) ** 2 / 5 + 3 * (p["momentum"] - 0.9) ** 2
    if p["kind"] == "adam":
        return (log10(p["rate"]) + 3.5) ** 2 / 3 + 4 * (p["b1"] - 0.8) ** 2 + 4 * (p["b2"] - 0.2) ** 2
    return 0.3 + (log10(p["rate"]) + 2.5) ** 2 / 10


def models(p):
    shared = (p["share"] - 0.7) ** 2
    if p["kind"] == "line":
        return shared + 0.4 + abs(log10(p["penalty"]) + 1) / 10
    if p["kind"] == "tree":
        return shared + 0.2 + (p["depth"] - 11) ** 2 / 100 + abs(log2(p["leaf"]) - 2) / 10
    return shared + branin([p["u"], p["v"]]) / 20 + (p["w"] - 0.2) ** 2


@functools.cache
def folds(name):
    from sklearn import datasets, model_selection, preprocessing

    x, y = getattr(datasets, "load_" + name)(return_X_y=True)
    x, y = preprocessing.scale(x[:600]), y[:600]
    return [(x[a], y[a], x[b], y[b]) for a, b in model_selection.KFold(3, shuffle=True, random_state=0).split(x)]


def error(model, data):
    """Returns one less the mean score over three folds of a data set that scikit-learn ships."""
    return 1 - sum(model.fit(x, y).score(u, v) for x, y, u, v in folds(data)) / 3


def svr(p):
    from sklearn.svm import SVR

    return error(SVR(**p), "diabetes")


def svc(p, data="breast_cancer"):
    from sklearn.svm import SVC

    return error(SVC(**p, max_iter=100_000), data)


def tree(p, data="digits"):
    from sklearn.tree import DecisionTreeClassifier

    return error(DecisionTreeClassifier(**p, random_state=0), data)


def extra_tree(p):
    from sklearn.tree import ExtraTreeRegressor

    return error(ExtraTreeRegressor(**p, random_state=0), "diabetes")


def zdt(shape):
    def objectives(x):
        g = 1 + 9 * sum(x[1:]) / (len(x) - 1)
        return x[0], g * shape(x[0], x[0] / g)

    return objectives


def dtlz2(x):
    radius = 1 + sum((v - 0.3) ** 2 for v in x[1:])
    return radius * cos(x[0] * pi / 2), radius * sin(x[0] * pi / 2)


def fonseca(x):
    return tuple(1 - exp(-sphere([v + sign / sqrt(len(x)) for v in x])) for sign in (-1, 1))


def kursawe(x):
    return sum(-10 * exp(-0.2 * sqrt(a * a + b * b)) for a, b in zip(x, x[1:])), sum(abs(v) ** 0.8 + 5 * sin(v**3) for v in x)


box("sphere-20", "choose", [(-5, 5)] * 20, sphere, 0.3)
box("rosenbrock-5", "choose", [(-5, 10)] * 5, rosenbrock)
box("branin-2", "choose", [(-5, 10), (0, 15)], branin)
box("ackley-10", "choose", [(-32, 32)] * 10, ackley, 0.3)
box("rastrigin-4", "choose", [(-5.12, 5.12)] * 4, rastrigin, 0.3)
box("styblinski-tang-8", "choose", [(-5, 5)] * 8, styblinski_tang)
box("eggholder-2", "choose", [(-512, 512)] * 2, eggholder)
box("lunacek-5", "choose", [(-5, 5)] * 5, lunacek)
box("wells-4", "choose", [(0, 1)] * 4, wells(4, 6))
box("noisy-sphere-6", "choose", [(-5, 5)] * 6, sphere, 0.3, noise=3)
box("ellipsoid-turned-10", "report", [(-5, 5)] * 10, ellipsoid, 0.3, True)
box("zakharov-6", "report", [(-5, 10)] * 6, zakharov)
box("griewank-20", "report", [(-600, 600)] * 20, griewank, 0.3)
box("levy-10", "report", [(-10, 10)] * 10, levy, 0.2)
box("rastrigin-turned-6", "report", [(-5.12, 5.12)] * 6, rastrigin, 0.3, True)
box("michalewicz-5", "report", [(0, pi)] * 5, michalewicz)
box("schwefel-6", "report", [(-500, 500)] * 6, schwefel)
box("wells-6", "report", [(0, 1)] * 6, wells(6, 5))
box("noisy-branin-2", "report", [(-5, 10), (0, 15)], branin, noise=2)
PROBLEMS += [
    Problem("mixed-network-5", "choose", [
        ("rate", "log", (1e-6, 1)), ("width", "logint", (8, 1024)), ("layers", "int", (1, 12)),
        ("dropout", "uniform", (0, 0.8)), ("unit", "choice", ("relu", "tanh", "gelu", "elu"))], network),
    Problem("conditional-optimizers", "choose", [
        ("rate", "log", (1e-6, 1)), ("kind", "choice", ("sgd", "adam", "plain")),
        ("momentum", "uniform", (0, 1), "kind", "sgd"),
        ("b1", "uniform", (0, 1), "kind", "adam"), ("b2", "uniform", (0, 1), "kind", "adam")], optimizers),
    Problem("mixed-switches-9", "report",
            [(f"c{i}", "choice", tuple("abcde")) for i in range(6)] + [(f"n{i}", "int", (0, 20)) for i in range(3)], switches),
    Problem("conditional-models", "report", [
        ("share", "uniform", (0, 1)), ("kind", "choice", ("line", "tree", "net")),
        ("penalty", "log", (1e-5, 100), "kind", "line"),
        ("depth", "int", (1, 30), "kind", "tree"), ("leaf", "logint", (1, 64), "kind", "tree"),
        ("u", "uniform", (-5, 10), "kind", "net"), ("v", "uniform", (0, 15), "kind", "net"),
        ("w", "uniform", (0, 1), "kind", "net")], models),
    Problem("sklearn-svr-diabetes", "report",
            [("C", "log", (1e-2, 1e4)), ("gamma", "log", (1e-5, 10)), ("epsilon", "log", (1e-2, 100))], svr),
    Problem("sklearn-svc-cancer", "report", [
        ("C", "log", (1e-3, 1e3)), ("gamma", "log", (1e-5, 10)), ("kernel", "choice", ("rbf", "poly", "sigmoid")),
        ("degree", "int", (2, 5), "kernel", "poly")], svc),
    Problem("sklearn-tree-digits", "report", [
        ("max_depth", "int", (1, 20)), ("min_samples_leaf", "logint", (1, 50)), ("max_features", "uniform", (0.05, 1)),
        ("ccp_alpha", "log", (1e-5, 0.1)), ("criterion", "choice", ("gini", "entropy"))], tree),
    Problem("sklearn-svc-wine", "choose", [
        ("C", "log", (1e-3, 1e3)), ("gamma", "log", (1e-5, 10)), ("coef0", "uniform", (-2, 2)),
        ("kernel", "choice", ("rbf", "poly", "sigmoid"))], functools.partial(svc, data="wine")),
    Problem("sklearn-tree-cancer", "choose", [
        ("max_depth", "int", (1, 12)), ("min_samples_split", "logint", (2, 100)), ("max_features", "uniform", (0.05, 1)),
        ("min_impurity_decrease", "log", (1e-5, 0.1)), ("criterion", "choice", ("gini", "entropy"))],
        functools.partial(tree, data="breast_cancer")),
    Problem("sklearn-extra-tree-diabetes", "choose", [
        ("max_depth", "int", (1, 15)), ("min_samples_leaf", "logint", (1, 60)), ("max_features", "uniform", (0.1, 1)),
        ("min_impurity_decrease", "log", (1e-2, 300))], extra_tree),
]
box("fonseca-3", "choose", [(-2, 4)] * 3, fonseca, reference=(1, 1))
box("zdt2-6", "choose", [(0, 1)] * 6, zdt(lambda _, r: 1 - r * r), reference=(1.1, 7))
box("zdt1-8", "report", [(0, 1)] * 8, zdt(lambda _, r: 1 - sqrt(r)), reference=(1.1, 7))
box("zdt3-8", "report", [(0, 1)] * 8, zdt(lambda f, r: 1 - sqrt(r) - r * sin(10 * pi * f)), reference=(1.1, 7))
box("dtlz2-6", "report", [(0, 1)] * 6, dtlz2, reference=(1.5, 1.5))
box("kursawe-3", "report", [(-4, 5)] * 3, kursawe, reference=(-10, 5))
