"""Proofs that Lean checks: their sources, and the Python that joins them into one file."""
