"""Every way to answer a question. To add one, give it a file and a line in this list, in any place."""

from minimaxcal.solvers.engines.by_bracket import ByBracket
from minimaxcal.solvers.engines.by_formula import ConstantForecast, OnlyAction
from minimaxcal.solvers.engines.by_fractions import ByFewFractions, ByFractions
from minimaxcal.solvers.engines.by_general import ByGeneral, ByNumPy
from minimaxcal.solvers.engines.by_lattice import ByLattice
from minimaxcal.solvers.engines.by_laws import ByLaw, ByTheorem
from minimaxcal.solvers.engines.by_lp import ByLP
from minimaxcal.solvers.engines.by_outcomes import ByOutcomes
from minimaxcal.solvers.engines.by_search import BySearch
from minimaxcal.solvers.engines.by_sequences import BySequences
from minimaxcal.solvers.question import Engine

ENGINES: list[type[Engine]] = [
    ConstantForecast,
    ByFractions,
    OnlyAction,
    ByLattice,
    ByFewFractions,
    ByGeneral,
    ByNumPy,
    ByLaw,
    ByOutcomes,
    BySequences,
    ByLP,
    ByBracket,
    ByTheorem,
    BySearch,
]
# What `method` may be: any engine, a family of them, or one by its name.
METHODS = tuple(dict.fromkeys(["auto", "induction", "lp", *(kind.name for kind in ENGINES if kind.name)]))
