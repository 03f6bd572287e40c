"""Worst cases of forecasters that never look at their own draws. docs/explanation/kernels.md has the method.

A *node* is a sequence of outcomes so far, and its *row* is the forecaster's summary after them. A *cell* is
a state of the game, and a node's *shape* is the list of cells that its forecaster can have reached. A *level*
is some nodes of one round. *Dry* and *wet* mean after outcome 0 and after outcome 1.
"""
