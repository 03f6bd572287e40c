"""The forecasts that a forecaster may announce."""

import numbers
import re
import reprlib
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import read_count, read_number

# In place of a grid: every number in [0, 1] may be forecast.
ANY = "any"
# The grids that are chosen by their size. A Farey grid is chosen by its order, which fixes its size.
GRID_NAMES = ("midpoints", "right", "endpoints")
MAX_POINTS = 10_000
_MAX_FAREY_ORDER = 180  # the last whose grid has at most MAX_POINTS points


@dataclass(frozen=True, init=False, repr=False)
class Grid:
    """Distinct rational forecasts in [0, 1], kept in increasing order.

    Parameters
    ----------
    points : iterable of numbers or strings
        A float stands for the simple fraction that it is the nearest to: 0.1 is 1/10, and ``1 / 6`` is 1/6.
        List them in increasing order if a forecaster or a measure of your own will go by their positions.

    Examples
    --------
    >>> import minimaxcal as mc
    >>> mc.Grid(["7/8", 0.1, 0.5])
    Grid(['1/10', '1/2', '7/8'])
    """

    points: tuple[Fraction, ...]
    # Whether the points were listed in another order.
    _reordered: bool = field(compare=False)

    def __init__(self, points: Iterable[object]) -> None:
        if isinstance(points, str) or not isinstance(points, Iterable):
            raise InputError(
                f"A grid is a list of forecasts such as ['1/4', '3/4'], or Grid.midpoints(N); "
                f"not {reprlib.repr(points)}."
            )
        listed = [read_number(point, "A grid point") for point in points]
        ordered = sorted(listed)
        _read_size(len(ordered))
        for point in (ordered[0], ordered[-1]):
            if not 0 <= point <= 1:
                raise InputError(f"Grid point {point} is outside [0, 1]. Forecasts must be probabilities.")
        for point, following in pairwise(ordered):
            if point == following:
                raise InputError(f"Grid point {point} is repeated. List each forecast once.")
        object.__setattr__(self, "points", tuple(ordered))
        reordered = listed != ordered and not isinstance(points, Set)
        object.__setattr__(self, "_reordered", points._reordered if isinstance(points, Grid) else reordered)

    @classmethod
    def midpoints(cls, size: int) -> "Grid":
        """1/2N, 3/2N, ..., (2N-1)/2N: the grid of Haghtalab's lecture."""
        size = _read_size(size)
        return cls(Fraction(2 * i + 1, 2 * size) for i in range(size))

    @classmethod
    def right(cls, size: int) -> "Grid":
        """1/N, 2/N, ..., 1: the grid of Hu's lecture."""
        size = _read_size(size)
        return cls(Fraction(i + 1, size) for i in range(size))

    @classmethod
    def endpoints(cls, size: int) -> "Grid":
        """0, 1/(N-1), ..., 1: the grid of Foster and Vohra."""
        size = _read_size(size)
        if size < 2:
            raise InputError("The endpoints grid holds both 0 and 1, so N must be at least 2.")
        return cls(Fraction(i, size - 1) for i in range(size))

    @classmethod
    def farey(cls, order: int) -> "Grid":
        """Every fraction in [0, 1] whose denominator is at most `order`.

        These are the frequencies of outcomes that a forecast can have in `order` rounds.

        Examples
        --------
        >>> import minimaxcal as mc
        >>> [str(point) for point in mc.Grid.farey(3)]
        ['0', '1/3', '1/2', '2/3', '1']
        """
        order = read_count(order, "The order of a Farey grid")
        if order > _MAX_FAREY_ORDER:
            raise InputError(
                f"The order of a Farey grid must be at most {_MAX_FAREY_ORDER}, "
                f"since a grid holds at most {MAX_POINTS:,} forecasts."
            )
        return cls({Fraction(ones, count) for count in range(1, order + 1) for ones in range(count + 1)})

    @cached_property
    def edges(self) -> tuple[Fraction, ...]:
        """The points of [0, 1] nearest to forecast `i` are those from `edges[i]` to `edges[i + 1]`."""
        return (Fraction(0), *((a + b) / 2 for a, b in pairwise(self.points)), Fraction(1))

    @property
    def radius(self) -> Fraction:
        """The covering radius: the largest distance from a point of [0, 1] to the grid."""
        cells = zip(self.points, pairwise(self.edges), strict=True)
        return max(max(point - left, right - point) for point, (left, right) in cells)

    def index(self, forecast: object) -> int:
        """The position of a forecast. A float matches the point whose `float()` equals it."""
        if isinstance(forecast, numbers.Real) and not isinstance(forecast, numbers.Rational):
            matches = [i for i, point in enumerate(self.points) if float(point) == forecast]
            if len(matches) == 1:
                return matches[0]
        position = self._positions.get(read_number(forecast, "A forecast"))
        if position is None:
            raise InputError(f"Forecast {forecast} is not on the grid. Use a point of {self!r}.")
        return position

    @cached_property
    def _positions(self) -> dict[Fraction, int]:
        return {point: i for i, point in enumerate(self.points)}

    def __len__(self) -> int:
        return len(self.points)

    def __iter__(self) -> Iterator[Fraction]:
        return iter(self.points)

    def __getitem__(self, position: int) -> Fraction:
        return self.points[position]

    def __repr__(self) -> str:
        if (text := grid_name(self)) is None:
            return f"Grid({[str(point) for point in self.points]})"
        name, _, order = text.partition(":")
        return f"Grid.{name}({order or len(self)})"


def require_listed_order(grid: Grid | None, what: str) -> None:
    """Refuse `what`, which goes by positions on the grid, if sorting has changed what they mean."""
    if grid is not None and grid._reordered:
        raise InputError(
            f"The grid's points were not listed in increasing order, so {what} could mean either order. "
            f"List them as {reprlib.repr([str(point) for point in grid])}, and follow that order."
        )


def grid_name(grid: Grid) -> str | None:
    """Which of the named grids this is, if any, as `read_grid` takes it."""
    names = GRID_NAMES if len(grid) > 1 else GRID_NAMES[:2]
    for name in names:
        if getattr(Grid, name)(len(grid)) == grid:
            return name
    order = max(point.denominator for point in grid)
    is_farey = order < len(grid) and order <= _MAX_FAREY_ORDER and Grid.farey(order) == grid
    return f"farey:{order}" if is_farey else None


def read_grid(text: str, size: int | None) -> Grid:
    """The grid that `--grid` and `-N` describe: a name with a size, farey:ORDER, or a list of points."""
    name = text.strip().lower()
    if name in GRID_NAMES:
        if size is None:
            raise InputError(f"The {name} grid needs a number of forecasts: give -N, as in -N 3.")
        grid: Grid = getattr(Grid, name)(size)
        return grid
    if name == ANY:
        raise grid_needed("This")
    if name.startswith("farey"):
        if not (match := re.fullmatch(r"farey\s*:\s*(-?[0-9]{1,100})", name)):
            raise InputError(
                f"A Farey grid takes a whole number as its order, as in farey:5; not {reprlib.repr(text)}."
            )
        grid = Grid.farey(int(match[1]))
    elif ":" in name or not any(character.isdigit() for character in name):
        raise InputError(
            f"Unknown grid {reprlib.repr(text)}. "
            f"Use {', '.join(GRID_NAMES)}, farey:5, or points such as 1/4,0.75."
        )
    else:
        grid = Grid(name.strip(",").split(","))
    if size is not None and size != len(grid):
        raise InputError(f"The grid {text} has {len(grid)} points, but N is {size}. Leave out -N.")
    return grid


def _read_size(size: object) -> int:
    count = read_count(size, "N, the number of forecasts,")
    if count > MAX_POINTS:
        raise InputError(f"N, the number of forecasts, must be at most {MAX_POINTS:,}, not {count:,}.")
    return count


def grid_needed(purpose: str) -> InputError:
    return InputError(
        f"{purpose} needs a grid of forecasts. Choose one, such as Grid.farey(4) or --grid farey:4."
    )
