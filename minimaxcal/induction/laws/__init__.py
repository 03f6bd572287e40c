"""Tables that bound an ECE value at every horizon at once. docs/explanation/laws.md has the proofs.

A *ceiling* is a table that proves the upper bound, and a *floor* one that proves the lower. A *coin* is a
probability of outcome 1; *dry* and *wet* mean after outcome 0 and after outcome 1. The forecaster is *free*
for the minimax value, and is otherwise round-to-nearest. A *block* is the neighbouring forecasts that share a
table, and a *design* is a choice of blocks and their windows. Only filling a table loads numba.
"""
