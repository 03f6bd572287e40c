"""Exact and proven values, and optimal strategies, of the finite calibration game.

The public names are those in `__all__`, which `__init__.pyi` lists. Each loads on first use.
"""

import lazy_loader

# First of all, it notes the state of every source file.
from minimaxcal.runtime import sources as _sources  # noqa: F401

__version__ = "0.4.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
