"""Errors, numbers and budgets, and the matrix game of one round."""
