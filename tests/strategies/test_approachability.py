import random
from fractions import Fraction
from itertools import combinations, pairwise, product
from operator import add, mul
from types import SimpleNamespace

import pytest
from oracle import matrix_value

import minimaxcal as mc
from minimaxcal.players.sides import machine_of
from minimaxcal.strategies.approachability import Approachability
from minimaxcal.strategies.dyadic import UNIT, log_above, rounded_shares, rounding_distance
from minimaxcal.strategies.halfspace import respond
from minimaxcal.strategies.learners import nearest_lipschitz
from minimaxcal.strategies.payoffs import payoffs_of

EXPERTS = [[(0, 1), (0, -1)], [(-1, 0), (1, 0)]]
BOTH = ["approachability", "approachability-realized"]


def averaged_minimisers(dry, wet):
    """The definition: list the pure actions and the equalising pairs, and average the best."""
    rows = range(len(dry))
    mixes = [[Fraction(x == i) for x in rows] for i in rows]
    for i, j in combinations(rows, 2):
        up, down = wet[i] - dry[i], dry[j] - wet[j]
        if up * down > 0:
            mixes.append([Fraction(down * (x == i) + up * (x == j)) / (up + down) for x in rows])
    costs = [max(sum(map(mul, mix, dry)), sum(map(mul, mix, wet))) for mix in mixes]
    best = [mix for mix, cost in zip(mixes, costs, strict=True) if cost == min(costs)]
    return min(costs), [sum(column) / len(best) for column in zip(*best, strict=True)]


def random_vector_game(rng, horizon, measure):
    rows, columns = rng.randint(1, 3), rng.randint(1, 3)
    scale = Fraction(rng.choice([1, 1, 50]), rng.choice([1, 3, 700]))
    table = [[[scale * rng.randint(-2, 2) for _ in "ab"] for _ in range(columns)] for _ in range(rows)]
    vertices = [[Fraction(rng.randint(-4, 4), 3) for _ in "ab"] for _ in range(rng.randint(1, 3))]
    return mc.VectorGame(table, horizon, measure or vertices)


def test_the_response_averages_every_minimiser_whatever_the_guess():
    rng = random.Random(0)
    for _ in range(200):
        size = rng.randint(1, 7)
        dry, wet = ([rng.randint(-3, 3) for _ in range(size)] for _ in "ab")
        value, shares = respond([dry, wet], [rng.randrange(size), rng.randrange(size)])
        least, mix = averaged_minimisers(dry, wet)
        assert value == least
        assert sum(abs(Fraction(dict(shares).get(x, 0), UNIT) - p) for x, p in enumerate(mix)) <= (
            rounding_distance(size)
        )


def test_rounding_keeps_the_total_and_logarithms_round_up():
    assert rounded_shares([(2, 1), (0, 1), (1, 1)]) == ((0, 1431655765), (1, 1431655766), (2, 1431655765))
    ln_2 = Fraction("0.69314718055994530941723212")
    assert ln_2 < log_above(2) < ln_2 + Fraction(1, 10**15)


@pytest.mark.parametrize("name", BOTH)
def test_the_forecaster_follows_the_lectures_definition(name):
    game, rng = mc.CalibrationGame(mc.Grid.right(4), 16), random.Random(1)
    forecaster, history, sums = mc.forecaster(name, game), [], [0] * 4
    for _ in range(game.horizon):
        z = [min(max(Fraction(total, 2), -1), 1) for total in sums]
        columns = [[(a - d) * entry for d, entry in zip(game.grid, z, strict=True)] for a in (0, 1)]
        mix = forecaster(history)
        assert mix == pytest.approx(averaged_minimisers(*columns)[1], abs=1e-9)
        c, a = rng.choices(game.grid, mix)[0], rng.randrange(2)
        fed = mix if name == "approachability" else [d == c for d in game.grid]
        sums = [total + (a - d) * p for total, d, p in zip(sums, game.grid, fed, strict=True)]
        history.append((c, a))


def test_averaged_ties_give_the_known_worst_case():
    worst = mc.worst_case(mc.CalibrationGame(mc.Grid.midpoints(3), 3), "approachability")
    assert round(worst.value, 2) == 0.57


def test_the_guarantee_is_the_lectures_rate():
    game = mc.CalibrationGame(mc.Grid.midpoints(4), 400)
    mixed, realized = (mc.forecaster(name, game).guarantee for name in BOTH)
    assert 0 < mixed - Fraction(1, 8) - Fraction(2, 10) < 1e-8
    assert 0 < realized - Fraction(1, 8) - Fraction(1, 10) < 1e-8


@pytest.mark.parametrize("measure", ["l1", "max", "max-coordinate", None])
def test_each_step_of_the_proof_holds_in_random_vector_games(measure):
    """Every z is answered within w, and the learner's regret on a long stream is within its bound."""
    rng = random.Random(str(measure))
    for _ in range(8):
        game = random_vector_game(rng, 60, measure)
        machine, payoffs = Approachability(game), payoffs_of(game)
        state, earned = machine.start, 0
        for _ in range(game.horizon):
            z, mix = machine.distinguisher(state), machine.mix(state)
            matrix = [[sum(map(mul, z, vector)) for vector in row] for row in game.payoffs]
            assert matrix_value(matrix) <= payoffs.threshold
            paid = [sum(map(mul, mix, column)) for column in zip(*matrix, strict=True)]
            y = paid.index(min(paid)) if rng.random() < 0.7 else rng.randrange(len(paid))
            state, earned = machine.advance(state, 0, y), earned + paid[y]
        assert game.rules.total(state) / UNIT - earned <= game.horizon * machine.learner.regret


@pytest.mark.parametrize(("name", "measure"), list(product(BOTH, ["l1", "max", "max-coordinate", None])))
def test_guarantees_hold_in_random_vector_games(name, measure):
    rng = random.Random(f"{name}{measure}")
    for _ in range(3):
        game = random_vector_game(rng, 4, measure)
        worst = mc.worst_case(game, name)
        assert mc.solve(game).lower <= worst.upper <= mc.forecaster(name, game).guarantee


def test_regret_against_experts_vanishes():
    game = mc.VectorGame(EXPERTS, 12)
    name = "approachability-realized"
    assert mc.solve(game).value < mc.worst_case(game, name).value < mc.forecaster(name, game).guarantee < 0.35


def test_the_projection_onto_lipschitz_functions_is_the_nearest_point():
    """No vertex of the set makes an acute angle with the way to the target."""
    rng = random.Random(2)
    for _ in range(40):
        grid = mc.Grid(Fraction(i, 12) for i in rng.sample(range(13), 4))
        game, gaps = mc.CalibrationGame(grid, 1, measure="smooth"), [b - a for a, b in pairwise(grid)]
        targets = [Fraction(rng.randint(-20, 20), 8) for _ in grid]
        z = nearest_lipschitz(targets, gaps)
        assert max(map(abs, z)) <= 1
        assert all(abs(b - a) <= gap for (a, b), gap in zip(pairwise(z), gaps, strict=True))
        way = [target - entry for target, entry in zip(targets, z, strict=True)]
        assert game.rules.total(tuple(entry * game.rules.scale for entry in way)) == sum(map(mul, way, z))


def test_a_learner_is_a_function_or_an_object():
    game = mc.CalibrationGame(mc.Grid.midpoints(4), 4)

    def clipped(total):
        return [min(max(entry, -1), 1) for entry in total]

    summing = SimpleNamespace(start=(0,) * 4, choose=clipped, update=lambda s, u: tuple(map(add, s, u)))
    for name, learner in product(BOTH, [clipped, summing]):
        own = mc.forecaster(name, game, learner=learner)
        assert own.guarantee is None
        assert mc.worst_case(game, own).exact == mc.worst_case(game, name, exact=True).exact


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (3, "A learner is a function"),
        (lambda total: [0], "must return 2 numbers"),
        (lambda total: [0, float("nan")], "coordinate"),
        (SimpleNamespace(start=[], choose=len, update=len), "hashable"),
    ],
)
def test_a_bad_learner_is_refused(learner, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.forecaster("approachability", mc.VectorGame(EXPERTS, 2), learner=learner)()


def test_a_failed_assumption_shows_its_z():
    game = mc.CalibrationGame(mc.Grid.midpoints(2), 4)
    forecaster = mc.forecaster("approachability", game, learner=lambda total: (1, -1), threshold="1/5")
    with pytest.raises(mc.InputError, match=r"z = \(1, -1\).*at least 1/4.*w = 1/5"):
        forecaster()
    assert sum(mc.forecaster("approachability", game, learner=lambda _: (1, -1), threshold="1/4")()) == 1


def test_the_lowest_minimiser_is_the_first_pure_action_or_else_the_first_pair():
    assert respond([[3, 0, 0], [3, 0, 0]], ties="lowest").shares == ((1, UNIT),)
    assert respond([[1, -1, 0], [-1, 1, 0]], ties="lowest").shares == ((2, UNIT),)
    assert respond([[1, 2, -1, -3], [-1, -2, 1, 3]], ties="lowest").shares == ((0, UNIT // 2), (2, UNIT // 2))


@pytest.mark.parametrize(("ties", "worst"), [("average", 0.57), ("lowest", 0.72)])
def test_ties_matter(ties, worst):
    game = mc.CalibrationGame(mc.Grid.midpoints(3), 3)
    assert round(mc.worst_case(game, mc.forecaster("approachability", game, ties=ties)).value, 2) == worst


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize("eta", [Fraction(1, 8), Fraction(1, 2)])
def test_the_guarantee_is_for_the_eta_given(name, eta):
    game = mc.CalibrationGame(mc.Grid.endpoints(3), 300)
    forecaster = mc.forecaster(name, game, eta=eta, ties="lowest")
    sampling = 0.1 if name == "approachability" else 0
    assert float(forecaster.guarantee) == pytest.approx(1 / 4 + 3 / (2 * eta * 300) + eta / 2 + sampling)
    machine = machine_of(forecaster)
    assert machine.distinguisher(machine.advance(machine.start, 0, 1)) == (eta, 0, 0)


@pytest.mark.parametrize(
    ("name", "horizon", "eta"),
    [(BOTH[0], 20, "1/4"), (BOTH[0], 20, "1/2"), (BOTH[1], 27, "1/8"), (BOTH[1], 27, "1/2")],
)
def test_the_guarantee_holds_for_the_eta_given(name, horizon, eta):
    game = mc.CalibrationGame(["0", "2/3"], horizon)
    forecaster = mc.forecaster(name, game, eta=eta)
    assert mc.worst_case(game, forecaster).upper <= forecaster.guarantee < game.rules.largest_payment


@pytest.mark.parametrize("eta", [1e-9, 0.3, 4e9])
@pytest.mark.parametrize("measure", ["ece", "smooth", "max"])
def test_arrays_play_the_realized_variant_at_any_step_size(eta, measure):
    game = mc.CalibrationGame(mc.Grid.midpoints(3), 5, measure=measure)
    forecaster = mc.forecaster("approachability-realized", game, eta=eta, ties="lowest")
    result = mc.worst_case(game, forecaster, method="general")
    assert result.lower <= mc.worst_case(game, forecaster, exact=True).exact <= result.upper


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ties": "highest"}, "average, lowest"),
        ({"eta": 0}, "must be positive"),
        ({"eta": 1e300}, "must be positive, from about"),
        ({"eta": float("nan")}, "eta"),
        ({"eta": 1, "learner": lambda total: (0, 0)}, "not both"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(mc.InputError, match=message):
        mc.forecaster("approachability", mc.CalibrationGame(mc.Grid.midpoints(2), 3), **options)


def test_the_commands_take_ties_and_eta(cli):
    game = mc.CalibrationGame(mc.Grid.midpoints(3), 5)
    chosen = mc.forecaster("approachability", game, ties="lowest", eta="3/2")
    flags = "-N", 3, "-T", 5, "--ties", "lowest", "--eta", "3/2"
    worst = cli("worst", "approachability", *flags, "--json").json
    assert worst["value"] == mc.worst_case(game, chosen).value != mc.worst_case(game, "approachability").value
    assert (worst["ties"], worst["eta"]) == ("lowest", "3/2")
    assert 0 <= worst["guarantee"] - chosen.guarantee < 1e-15
    assert "approachability (ties lowest, eta 3/2): N = 3" in cli("worst", "approachability", *flags).out
    played = cli("simulate", "approachability", "coin", *flags, "--json").json
    assert played["mean"] == mc.simulate(game, chosen, "coin", rng=0).mean
    assert "foster has no option 'ties'" in cli("worst", "foster", *flags).err
