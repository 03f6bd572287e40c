import io
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text

import minimaxcal as mc

HOSTILE = r"_a $\frac{$ <b>"


def midpoints(size, horizon, **options):
    return mc.CalibrationGame(mc.Grid.midpoints(size), horizon, **options)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def points(ax, **style):
    """The finite points of the lines that have this style."""
    lines = [line for line in ax.lines if all(getattr(line, f"get_{k}")() == v for k, v in style.items())]
    return [(x, y) for line in lines for x, y in line.get_xydata() if np.isfinite(y)]


def drawn_text(ax):
    """Every piece of text as the reader sees it."""
    file = io.StringIO()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file, format="svg")
    return file.getvalue().replace("&lt;", "<").replace("&gt;", ">")


def assert_inside(ax):
    ax.figure.draw_without_rendering()
    drawn, (width, height) = ax.figure.get_tightbbox(), ax.figure.get_size_inches()
    assert drawn.x0 >= 0 and drawn.y0 >= 0 and drawn.x1 <= width and drawn.y1 <= height


def table(*rows):
    """Results for N = 2, as a user would type them."""
    game = {"N": 2, "grid": "midpoints", "measure": "ece", "adversary": "adaptive"}
    return pd.DataFrame(rows, columns=["quantity", "T", "lower", "upper"]).assign(**game)


def test_values_are_drawn_where_they_are(ax):
    assert mc.plot_values(mc.sweep(2, "1:3"), ax=ax) is ax
    np.testing.assert_allclose(points(ax, marker="o"), [(1, 1 / 2), (2, 5 / 12), (3, 169 / 432)])
    assert points(ax, linestyle="--") == []


@pytest.mark.parametrize(
    ("options", "start"), [({}, [(8, 0.5)]), ({"grid": "right"}, []), ({"measure": "max"}, [])]
)
def test_the_theorem_is_drawn_only_where_it_holds(ax, options, start):
    mc.plot_values(mc.sweep(2, "7,9", **options), ax=ax)
    assert points(ax, linestyle="--")[:1] == start
    assert any("floor" in text.get_text() for text in ax.get_legend().texts) == ("measure" not in options)


def test_a_frame_that_does_not_show_its_game_gets_no_theorem_and_no_such_title():
    known = mc.known_values(2, "7,9", quantity="value")
    # Its parameters have the names of ours, and mean something else.
    over = {"N": [2], "T": [7, 9], "grid": ["midpoints"], "measure": ["ece"]}
    own = mc.sweep(game=lambda T, **_: mc.experts_game(2, T), over=over)
    for frame, lines, title in [
        (known, 4, "N = 2, grid midpoints, measure ece, adaptive adversary"),
        (known[["N", "T", "lower", "upper", "quantity"]], 1, "N = 2"),
        (
            known.assign(grid="none", measure="mine"),
            1,
            "N = 2, grid = none, measure = mine, adversary = adaptive",
        ),
        (own, 1, "N = 2, grid = midpoints, measure = ece"),
    ]:
        ax = mc.plot_values(frame, ax=Figure().add_subplot())
        assert (len(ax.lines), ax.get_title()) == (lines, title)


def test_totals_on_logarithmic_axes_scale_the_theorem_too(ax):
    frame = mc.known_values(2, "4,16", quantity="value")
    mc.plot_values(frame, totals=True, logx=True, logy=True, ax=ax)
    np.testing.assert_allclose(points(ax, marker="o"), np.c_[frame["T"], frame["T"] * frame["value"]])
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert {total / T for T, total in points(ax, linestyle="--")} == {1 / 2}
    assert {total / T for T, total in points(ax, linewidth=0.7, linestyle="-")} == {1 / 4}


@pytest.fixture(scope="module")
def fees():
    """Each round pays the fee, or its negative."""

    def make(rounds, fee, sign):
        return mc.VectorGame([[(Fraction(fee) * {"plus": 1, "minus": -1}[sign],)]], rounds)

    return mc.sweep(game=make, over={"rounds": [2], "fee": ["1/2", "1/4"], "sign": ["plus", "minus"]})


def test_any_parameter_may_be_the_axis(fees, ax):
    mc.plot_values(fees, x="fee", totals=True, ax=ax)
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[0.25, s / 2], [0.5, s]] for s in (1, -1)]
    assert [text.get_text() for text in ax.get_legend().texts] == ["sign = plus", "sign = minus"]
    assert (ax.get_title(), ax.get_xlabel()) == ("rounds = 2", "fee") and ax.get_ylim()[0] < -1
    ax = mc.plot_values(fees, x="sign", ax=Figure().add_subplot())
    assert [label.get_text() for label in ax.get_xticklabels()] == ["plus", "minus"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"x": "price"}, "Unknown parameter"),
        ({"logy": True}, "above 0"),
        ({"x": "sign", "logx": True}, "above 0"),
        ({"totals": True}, "need each row's `divisor`"),
    ],
)
def test_an_axis_that_would_mislead_is_refused(fees, options, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.plot_values(fees.drop(columns="divisor"), **options)


def test_many_forecasters_on_several_grids_are_each_named_once_inside_the_figure():
    names = [f"forecaster {number}" for number in range(12)]
    rows = [(size, horizon, 0.5, 0.5, name) for size in range(2, 12) for horizon in (1, 2) for name in names]
    legend = mc.plot_values(pd.DataFrame(rows, columns=["N", "T", "lower", "upper", "quantity"])).get_legend()
    pyplot.close(legend.figure)
    assert [text.get_text() for text in legend.texts] == [f"N = {size}" for size in range(2, 12)] + names
    assert_inside(legend.axes)


def comparison(horizon, row):
    game = midpoints(2, horizon)
    return mc.Comparison(game, {"optimal": mc.solve(game), HOSTILE: row})


BRACKET = mc.Result(Fraction(1, 2), Fraction(11, 16), None, "search")
# With the forecasts 1/4 and 3/4, no error is above 3/4.
OPEN_ENDED = replace(mc.Result(Fraction(1, 2), Fraction(3, 4), None, "search"), _open_ended=True)


def test_an_interval_is_a_band_and_a_refusal_a_gap(ax):
    rows = (HOSTILE, 1, 5 / 8, 5 / 8), (HOSTILE, 2, 0.5, 11 / 16), (HOSTILE, 3, np.nan, np.nan)
    mc.plot_values(table(*rows), ax=ax)
    assert points(ax, marker="o") == [(1, 5 / 8)]
    (band,) = (shape for shape in ax.collections if isinstance(shape, PolyCollection))
    assert {tuple(corner) for corner in band.get_paths()[0].vertices} == {(1, 5 / 8), (2, 0.5), (2, 11 / 16)}
    assert [x for x, _ in points(ax, marker="x")] == [3]
    assert HOSTILE in drawn_text(ax)


def arrows(ax):
    return [tuple(at) for line in ax.lines if isinstance(line.get_marker(), Path) for at in line.get_xydata()]


@pytest.mark.parametrize(
    "results",
    [
        lambda: comparison(2, OPEN_ENDED),
        lambda: table(("mine", 2, 0.5, 0.75)),
    ],
)
def test_a_trivial_upper_end_is_an_arrow_and_no_band(ax, results):
    mc.plot_values(results(), ax=ax)
    assert (arrows(ax), list(ax.collections)) == ([(2, 0.5)], [])
    assert ax.get_ylim()[1] < 0.75


def test_a_comparison_shows_a_trivial_upper_end_as_an_arrow(ax):
    mc.plot_comparison(comparison(2, OPEN_ENDED), ax=ax)
    assert (arrows(ax), list(ax.patches)) == ([(0.5, 1)], [])
    assert "≥ 0.5000" in drawn_text(ax) and ax.get_xlim()[1] < 0.75


def test_contradictory_results_are_refused(ax):
    with pytest.raises(mc.InputError, match="contradict"):
        mc.plot_values([mc.sweep(2, 2), table(("value", 2, 0.5, 0.6))], ax=ax)


def test_a_comparison_shows_bands_and_the_theorem(ax):
    mc.plot_comparison(comparison(8, BRACKET), ax=ax)
    assert points(ax, marker="o") == [(pytest.approx(0.310240300985), 0)]
    assert [(band.get_x(), band.get_width()) for band in ax.patches] == [(0.5, 3 / 16)]
    assert {x for x, _ in points(ax, linestyle="--")} == {0.5}
    assert HOSTILE in drawn_text(ax)


def test_a_tree_shows_probabilities_payoffs_and_sets(ax):
    graph = nx.DiGraph(title=HOSTILE, players=(HOSTILE, "guesser"))
    graph.add_node("hide", player=1)
    for hand, payoffs in {"$a^$": (0, 1), "right": (2, 0)}.items():
        graph.add_node(hand, player=2, information_set="guess")
        graph.add_edge("hide", hand, action=hand)
        for guess, payoff in zip("LR", payoffs, strict=True):
            graph.add_node((hand, guess), payoff=payoff)
            graph.add_edge(hand, (hand, guess), action=guess)
    mc.plot_tree(mc.Tree.from_networkx(graph), ax=ax)
    text = drawn_text(ax)
    for label in ("$a^$ (67%)", "right (33%)", "L (33%)", "R (67%)", "value 2/3", f"{HOSTILE} (max)"):
        assert label in text
    assert [label.get_text() for label in ax.texts if label.get_weight() == "bold"] == list("0120")
    assert len(ax.patches) == 1


@pytest.mark.parametrize(("size", "horizon"), [(3, 3), (1, 6), (9, 500)])
def test_a_large_tree_is_refused(size, horizon):
    with pytest.raises(mc.TooLargeError, match="too large to read"):
        mc.plot_tree(midpoints(size, horizon))


@pytest.mark.parametrize("measure", ["ece", "step"])
def test_the_policy_is_the_optimal_forecasters(ax, measure):
    game = mc.CalibrationGame(["1/4", "1/2"], 5, measure=measure)
    mc.plot_policy(game, rounds_left=2, ax=ax)
    means, optimal = ax.collections[0].get_array(), mc.solve(game, exact=True).forecaster
    dots, rng = {tuple(dot) for dot in ax.collections[1].get_offsets()}, np.random.default_rng(0)
    for _ in range(40):
        history = [(game.grid[x], y) for x, y in rng.integers(2, size=(3, 2))]
        (first, second), mix = game.biases(history), optimal(history)
        if first <= 2:
            mean = float(mix[0] / 4 + mix[1] / 2)
            assert means[int(4 * second + 8), int(4 * first + 8)] == pytest.approx(mean)
            assert ((first, second) in dots) == (0 < mix[0] < 1)


def test_the_policy_is_drawn_in_the_chosen_slice(ax):
    game, history = mc.CalibrationGame([0, "1/2", 1], 6), [(0.5, 1), (0.5, 1), (0.5, 1), (0, 1)]
    mc.plot_policy(game, rounds_left=2, biases={0.5: 1.5}, ax=ax)
    plain = mc.plot_policy(game, rounds_left=2, ax=Figure().add_subplot())
    mix = mc.solve(game, exact=True).forecaster(history)
    sliced, usual = (axes.collections[0].get_array()[-1, 2] for axes in (ax, plain))  # G(0) = 1, G(1) = 0
    assert usual != sliced == mix[1] / 2 + mix[2]
    assert "G(1/2) = 3/2" in ax.get_title()


def test_the_policy_leaves_out_impossible_signs(ax):
    mc.plot_policy(mc.CalibrationGame([0, 1], 2), ax=ax)
    assert (ax.get_xlim(), ax.get_ylim()) == ((-0.5, 2.5), (-2.5, 0.5))


def test_reliability_has_a_disc_for_each_forecast_sized_by_count(ax):
    mc.plot_reliability(mc.score([0.2] * 4 + [0.9], [0, 0, 0, 1, 1]), ax=ax)
    (discs,) = ax.collections
    assert discs.get_offsets().tolist() == [[0.2, 0.25], [0.9, 1]]
    assert discs.get_sizes()[0] == 4 * discs.get_sizes()[1]


def test_distinct_forecasts_are_drawn_in_bins_and_the_picture_says_so(ax):
    forecasts, outcomes = np.arange(1000) / 1000, np.arange(1000) % 3 == 0
    with pytest.warns(UserWarning, match="distinct"):
        mc.plot_reliability(mc.score(forecasts, outcomes, None), ax=ax)
    binned = mc.score(forecasts, outcomes, 10).table[["forecast", "frequency"]]
    np.testing.assert_allclose(ax.collections[0].get_offsets(), binned)
    assert "1,000 distinct forecasts, drawn in 10 bins" in ax.get_title()


@pytest.mark.parametrize(
    "draw",
    [
        lambda: mc.plot_values(mc.known_values("2:4", "1:60")),
        lambda: mc.plot_comparison(mc.compare(midpoints(2, 8), ["approachability-realized"])),
        lambda: mc.plot_comparison(comparison(8, BRACKET)),
        lambda: mc.plot_limit(mc.limit(mc.Grid.midpoints(1))),
        lambda: mc.plot_policy(midpoints(3, 2)),
        lambda: mc.plot_reliability(mc.score([0.2, 0.2, 0.9], [0, 1, 1], weights=[1000, 2000, 5.5])),
        lambda: mc.plot_tree([[1, 0], [0, 2]]),
        lambda: mc.plot_losses(mc.policy_table(midpoints(3, 3), forecaster="foster"), by="state"),
    ],
    ids=["values", "comparison", "bracket", "limit", "policy", "reliability", "tree", "losses"],
)
def test_a_new_figure_suits_a_column_of_a_paper(draw):
    ax, file = draw(), io.BytesIO()
    ax.figure.savefig(file, format="pdf")
    pyplot.close(ax.figure)
    assert ax.figure.get_figwidth() == 3.25
    assert_inside(ax)
    assert min(text.get_fontsize() for text in ax.figure.findobj(Text) if text.get_text()) >= 6
    assert b"/FontFile2" in file.getvalue() and b"/Type3" not in file.getvalue()
    assert pyplot.rcParams["pdf.fonttype"] == pyplot.rcParamsOrig["pdf.fonttype"]


def test_long_curves_differ_without_their_colours(ax):
    mc.plot_values(table(*((f"f{i}", t, i / 20, i / 20) for i in range(11) for t in range(1, 100))), ax=ax)
    curves = [line for line in ax.lines if len(line.get_xdata()) == 99]
    assert len({line.get_marker() for line in curves}) == len(curves) == 11
    assert all(5 < sum(line.get_markevery()) < 20 for line in curves)


def test_without_axes_a_new_figure_is_made():
    pyplot.switch_backend("agg")
    first, second = (mc.plot_reliability(mc.score([0.5], [1])).figure for _ in range(2))
    assert first is not second
    assert pyplot.gcf() is second
    pyplot.close("all")


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda: mc.plot_values([]), "no results"),
        (lambda: mc.plot_values("values.csv"), "from str"),
        (lambda: mc.plot_values(mc.sweep(2, 1)[["N", "T", "value"]]), "no column lower"),
        (lambda: mc.plot_values(mc.sweep(2, 1), ax=Figure()), "must be a matplotlib Axes"),
        (lambda: mc.plot_comparison({}), "what mc.compare returns"),
        (lambda: mc.plot_reliability([0.5]), "what mc.score returns"),
        (lambda: mc.plot_tree("kuhn.efg"), "not str"),
        (lambda: mc.plot_policy(midpoints(1, 3)), "no choice"),
        (lambda: mc.plot_policy(midpoints(2, 3, measure="k2")), "counts"),
        (lambda: mc.plot_policy(midpoints(2, 3, adversary="oblivious")), "oblivious"),
        (lambda: mc.plot_policy(midpoints(2, 3), rounds_left=4), "has 3 rounds"),
        (lambda: mc.plot_policy(midpoints(2, 3), forecasts=[0.25, 0.25]), "two different"),
        (lambda: mc.plot_policy(midpoints(3, 3), biases=[0, 1, 0]), "must map"),
        (lambda: mc.plot_policy(midpoints(3, 3), biases={"1/6": 1}), "along an axis"),
        (lambda: mc.plot_policy(midpoints(3, 3), biases={"1/2": 0.3}), "multiple of 1/6"),
    ],
)
def test_bad_input(draw, cause):
    with pytest.raises(mc.InputError, match=cause):
        draw()
