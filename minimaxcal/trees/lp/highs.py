"""Handing a linear program to HiGHS, so that Ctrl-C stops it."""

from collections.abc import Callable, Mapping
from typing import Any

import highspy

from minimaxcal.core.interrupts import interruptibly


def highs_model(costs: Any, matrix: Any, rows: tuple[Any, Any], columns: tuple[Any, Any]) -> Any:
    """Minimise `costs z`, with `matrix z` between the bounds `rows` and z between the bounds `columns`."""
    model, matrix = highspy.HighsLp(), matrix.tocsc()
    model.num_row_, model.num_col_ = matrix.shape
    model.col_cost_ = costs
    model.row_lower_, model.row_upper_ = rows
    model.col_lower_, model.col_upper_ = columns
    model.a_matrix_.start_, model.a_matrix_.index_ = matrix.indptr, matrix.indices
    model.a_matrix_.value_ = matrix.data
    return model


def loaded(model: Any, options: Mapping[str, Any]) -> Any:
    """A silent solver that holds the model."""
    highs = highspy.Highs()
    for option, value in {"output_flag": False, **options}.items():
        highs.setOptionValue(option, value)
    highs.passModel(model)
    return highs


def solved(model: Any, options: Mapping[str, Any]) -> Any:
    """The solver, once it has run."""
    highs = loaded(model, options)

    def run(stopped: Callable[[], bool]) -> None:
        for iterations in (highs.cbSimplexInterrupt, highs.cbIpmInterrupt):
            iterations.subscribe(lambda event: event.interrupt(stopped()))
        highs.run()
        highs.clearCallbacks()
        highs.resetGlobalScheduler(False)  # the workers that HiGHS started belong to this thread

    interruptibly(run)
    return highs
