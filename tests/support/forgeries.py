"""Altered certificates of version 4, judged by the value of the game that each then names.

That value comes from the format's definition alone: in fractions, and with no state merged or clamped.
For a long run: `python tests/support/forgeries.py 50000`.
"""

import json
import math
import random
import sys
import tempfile
from collections import Counter
from fractions import Fraction
from functools import cache
from operator import add, mul
from pathlib import Path

from markov_games import random_game
from oracle import matrix_value

import minimaxcal as mc
from minimaxcal import checker

MEASURES = ("l1", "max", "max-coordinate", "swap regret")
_STRAYS = (None, True, 0, 1, -1, 2, 0.5, "0", "1", "-1", "1/2", "a", [], [0], ["1"], {})
_FORGERIES_PER_FILE = 50


def random_chances(rng, contexts):
    weights = [rng.randint(not n, 3) for n, _ in enumerate(contexts)]
    chances = {name: Fraction(weight, sum(weights)) for name, weight in zip(contexts, weights, strict=True)}
    return rng.choice((None, chances or None))


def random_vector_game(rng, horizon):
    rows, columns, length = (rng.randint(1, 3) for _ in range(3))

    def vectors(count):
        return [
            [Fraction(rng.randint(-3, 3), rng.randint(1, 2)) for _ in range(length)] for _ in range(count)
        ]

    contexts = rng.choice(((), (), ("a", 7)))
    tables = [[vectors(columns) for _ in range(rows)] for _ in contexts or [None]]
    payoffs = dict(zip(contexts, tables, strict=True)) if contexts else tables[0]
    measure = rng.choice((*MEASURES[:3], vectors(3)))
    return mc.VectorGame(payoffs, horizon, measure, chances=random_chances(rng, contexts))


def random_experts(rng, horizon):
    return mc.experts_game(2, horizon, regret=rng.choice(("external", "swap")))


def random_groups(rng, horizon):
    grid = mc.Grid(Fraction(k, 5) for k in rng.sample(range(6), 2))
    groups = {"one": ["a", "b"], "two": rng.choice((["b"], ["c", "a"]))}
    chances = random_chances(rng, sorted({*groups["one"], *groups["two"]}))
    return mc.multicalibration_game(grid, min(horizon, 2), groups, chances=chances)


def named_value(data):
    if data["game"] == "markov":
        return _table_value(data)
    tables, measure = (_groups if data["game"] == "groups" else _vectors)(data)

    @cache
    def value(total, left):
        if not left:
            return measure(total)
        values = [
            matrix_value([[value(tuple(map(add, total, step)), left - 1) for step in row] for row in table])
            for table in tables
        ]
        return sum(map(mul, _numbers(data["chances"]), values)) if data["chances"] else max(values)

    return value((Fraction(0),) * len(tables[0][0][0]), data["horizon"]) / data["horizon"]


def _numbers(texts):
    return Fraction(texts) if isinstance(texts, str) else [_numbers(part) for part in texts]


def _blocks(total, size):
    return [total[first : first + size] for first in range(0, len(total), size)]


def _vectors(data):
    measures = {
        "l1": lambda total: sum(map(abs, total)),
        "max": lambda total: max(map(abs, total)),
        "max-coordinate": max,
        "swap regret": lambda total: sum(map(max, _blocks(total, math.isqrt(len(total))))),
    }
    if isinstance(data["measure"], str):
        return _numbers(data["payoffs"]), measures[data["measure"]]
    vertices = _numbers(data["measure"])
    return _numbers(data["payoffs"]), lambda total: max(sum(map(mul, z, total)) for z in vertices)


def _groups(data):
    grid, groups = _numbers(data["grid"]), [own for _, own in data["groups"]]
    tables = [
        [
            [[(a - d) * (context in own and e == d) for own in groups for e in grid] for a in (0, 1)]
            for d in grid
        ]
        for context in dict.fromkeys(context for own in groups for context in own)
    ]
    return tables, lambda total: max(sum(map(abs, biases)) for biases in _blocks(total, len(grid)))


def _table_value(data):
    @cache
    def value(state, left):
        _, final, xs, ys, results = data["states"][state]
        if not (left and xs):
            return Fraction(final)
        entries = [
            Fraction(cost)
            + Fraction(data["discount"]) * sum(Fraction(p) * value(n, left - 1) for p, n in _blocks(rest, 2))
            for cost, *rest in results
        ]
        return matrix_value(_blocks(entries, len(ys)))

    return value(0, data["horizon"] or math.inf)


def _places(part):
    for key in part if isinstance(part, dict) else range(len(part)):
        yield part, key
        if isinstance(part[key], list):
            yield from _places(part[key])


def alter(rng, data):
    """One change, anywhere in one of the fields that the proof reads."""
    field = rng.choice([*sorted(set(data) - {"format", "version", "lower", "upper", "sha256"}), "rounds"])
    inner = list(_places(data[field])) if isinstance(data[field], list) else []
    parent, key = rng.choice([(data, field), *inner])
    old = parent[key]
    if rng.random() < 0.1 or old is None:
        parent[key] = json.loads(json.dumps(rng.choice(_STRAYS)))
    elif old in MEASURES:
        parent[key] = rng.choice(MEASURES)
    elif isinstance(old, str):
        parent[key] = str(Fraction(rng.randint(-2, 4), rng.choice((1, 1, 2, 5))))
    elif isinstance(old, int):
        parent[key] = rng.choice((old + 1, old - 1, -old, 0))
    elif isinstance(old, list) and old:
        _alter_list(rng, old)


def _alter_list(rng, items):
    i, j, change = rng.randrange(len(items)), rng.randrange(len(items)), rng.randrange(4)
    if change == 0:
        del items[i]
    elif change == 1:
        items.insert(j, json.loads(json.dumps(items[i])))
    elif change == 2 and type(items[i]) is type(items[j]) is int:  # weights keep their total
        moved = rng.choice((items[i], items[i] // 2, 2 * items[i]))
        items[i] -= moved
        items[j] += moved
    else:
        items[i], items[j] = items[j], items[i]


def judge(path, data):
    """Seal a file with a claim that cannot fail. If it holds, the bounds that it proves must be true."""
    data = data | {"lower": "-1000", "upper": "1000"}
    path.write_text(json.dumps(data | {"sha256": checker.digest(data)}))
    try:
        result = mc.read_certificate(path)
    except mc.InputError as fault:
        return "rejected" if isinstance(fault, mc.CertificateError) else "unreadable"
    assert result.lower <= named_value(data) <= result.upper, data
    assert result.forecaster.game.horizon == data["horizon"]
    return "true"


def forge(path, count, seed):
    """How `count` altered files fared."""
    rng, verdicts = random.Random(seed), Counter()
    while verdicts.total() < count:
        make = rng.choice((random_vector_game, random_experts, random_groups, random_game))
        horizon = rng.randint(make is not random_game, 3) or None
        mc.write_certificate(make(rng, horizon), path, overwrite=True)
        text = json.dumps(json.loads(path.read_text()))
        for _ in range(_FORGERIES_PER_FILE):
            data = json.loads(text)
            while json.dumps(data) == text or rng.random() < 0.2:
                alter(rng, data)
            verdicts[judge(path, data)] += 1
    return verdicts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(dict(forge(Path(folder, "forged.json"), int(sys.argv[1]), seed=1)))
