"""The sequence form of a tree, and the solvers of its linear program."""
