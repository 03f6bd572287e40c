"""Every way to answer a question, in the order in which they are tried."""

import math
from collections.abc import Callable
from typing import NamedTuple

from minimaxcal.solvers.engines.by_bias_lattice import ByBiasLattice, reaches_most_biases
from minimaxcal.solvers.engines.by_bracket import ByBracket
from minimaxcal.solvers.engines.by_draws import ByIndependentDraws
from minimaxcal.solvers.engines.by_formula import ConstantForecast, OnlyAction
from minimaxcal.solvers.engines.by_fractions import ByFewFractions, ByFractions, floats_are_too_coarse
from minimaxcal.solvers.engines.by_general import ByGeneral, ByNumPy
from minimaxcal.solvers.engines.by_grids import ByAnyGrid, ByFarey, BySpans
from minimaxcal.solvers.engines.by_lattice import ByLattice
from minimaxcal.solvers.engines.by_laws import ByLaw, ByTheorem, outlasts_the_law
from minimaxcal.solvers.engines.by_lp import ByLP
from minimaxcal.solvers.engines.by_outcomes import ByOutcomes
from minimaxcal.solvers.engines.by_search import ByGuarantee, BySearch
from minimaxcal.solvers.engines.by_sequences import BySequences
from minimaxcal.solvers.question import Engine, Question


class Place(NamedTuple):
    """An engine's turn, if the question passes `only_if` and is estimated to end `within_seconds`."""

    engine: type[Engine]
    only_if: Callable[[Question], object] = lambda question: True
    within_seconds: float = math.inf


# The first engine that takes the question and fits the limits runs. If it gives up, the next one does.
ORDER = (
    # A formula costs nothing.
    Place(ConstantForecast),
    Place(OnlyAction),
    # Independent draws need no list of positions, and give the fraction too where that is quick.
    Place(ByIndependentDraws),
    # A fraction is the best answer, so it is given wherever it is quick.
    Place(ByFractions, lambda question: question.is_free, within_seconds=0.3),
    Place(ByFractions, lambda question: question.schedule, within_seconds=2),
    Place(ByFewFractions),
    # No pass in floats could be as precise as asked.
    Place(ByFractions, floats_are_too_coarse),
    # NumPy ends a small game before the compiler would have loaded.
    Place(ByNumPy, within_seconds=0.05),
    # A quick pass goes before a law, since its bounds are often far nearer than asked.
    Place(ByLattice, within_seconds=0.5),
    # A law's work does not grow with the horizon, so it is the faster in a long game.
    Place(ByLaw, outlasts_the_law),
    # The lattice needs no keys, which makes it faster than the general pass.
    Place(ByLattice),
    Place(ByLaw),
    # It values every state, with no keys. That beats listing those that a forecaster reaches, if most are.
    Place(ByBiasLattice, reaches_most_biases),
    # Where a forecaster's summaries do not merge, the walk is faster than listing them, and keeps none.
    Place(ByOutcomes, lambda question: question.summaries_double),
    Place(ByGeneral),
    # It needs less memory than the general pass, and so may fit where that gave up.
    Place(ByBiasLattice),
    # Against an oblivious adversary. Trying the sequences merges states, and soon sees if it cannot finish.
    Place(BySequences),
    Place(ByOutcomes),
    # Slow, but it takes what floats cannot: `exact`, huge payoffs, and any forecaster.
    Place(ByFractions),
    # The oblivious value. The whole LP is far more precise than the bracket, which reaches further.
    Place(ByLP, within_seconds=10),
    Place(ByBracket),
    Place(ByLP),
    # With no grid, a grid's game gives the answer, or its upper end.
    Place(ByFarey),
    Place(BySpans),
    # The last resorts give only an interval.
    Place(ByTheorem),
    Place(BySearch),
    Place(ByGuarantee),
    Place(ByAnyGrid),
)
# What `method` may be: any engine, a family of them, or one by its name.
METHODS = ("auto", "induction", "lp", *dict.fromkeys(kind.name for kind, _, _ in ORDER if kind.name))
