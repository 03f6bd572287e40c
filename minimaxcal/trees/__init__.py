"""The explicit game, in which no two histories merge."""
