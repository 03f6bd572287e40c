"""Gambit's game files: `.efg` for trees and `.nfg` for matrices."""
