"""A lower bound on the value under ECE with no grid. docs/explanation/mathematics.md has the proof."""
