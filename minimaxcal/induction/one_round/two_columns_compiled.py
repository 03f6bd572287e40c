"""The solver of two columns in vector registers: inside another kernel, or as one of its own."""

from minimaxcal.core.arrays import Array
from minimaxcal.induction.one_round.two_columns import block_solver
from minimaxcal.runtime.jit import inlined, kernel


@inlined
def _where(condition: bool, then: float, otherwise: float) -> float:
    return then if condition else otherwise


solve_block = inlined(block_solver(range, _where, min, max))


@kernel
def solve_alone(block: Array, count: int, kind: int, chances: Array, best: Array) -> None:
    solve_block(block, count, kind, chances, best)
