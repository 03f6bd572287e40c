"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from minimaxcal.core.errors import InputError
from minimaxcal.games.measures import MEASURES

if TYPE_CHECKING:
    from minimaxcal.games.repeated import RepeatedGame

Size = Annotated[int | None, typer.Option("-N", help="Number of forecasts on the grid.", show_default=False)]
Horizon = Annotated[int | None, typer.Option("-T", help="Number of rounds.", show_default=False)]
GridText = Annotated[
    str,
    typer.Option(
        "--grid", help="midpoints, right, endpoints, farey:ORDER, points such as 1/10,1/2,7/8, or any."
    ),
]
Measure = Annotated[str, typer.Option("--measure", help=f"One of: {', '.join(MEASURES)}.")]
AdversaryKind = Annotated[
    str, typer.Option("--adversary", help="adaptive, or oblivious (it never sees the forecasts).")
]
Groups = Annotated[
    list[str] | None,
    typer.Option("--group", help="For multicalibration: one group's contexts, such as a,b. Repeat for more."),
]
Chances = Annotated[
    str | None,
    typer.Option("--chances", help="Let chance pick the contexts, not the adversary: a=1/4,b=1/2,c=1/4."),
]
Regret = Annotated[
    str | None, typer.Option("--regret", help="With --experts: external (the default) or swap.")
]
Method = Annotated[str, typer.Option("--method", help="auto, induction or lp.")]
Exact = Annotated[bool, typer.Option("--exact", help="Find the value as a fraction.")]
Tolerance = Annotated[
    float | None, typer.Option("--tolerance", help="Accept a proven bracket this wide, to reach further.")
]
MaxMemory = Annotated[
    str | None, typer.Option("--max-memory", help="Memory limit, such as 8GB. Default: 80% of what is free.")
]
MaxSeconds = Annotated[float | None, typer.Option("--max-seconds", help="Time limit. Default: an hour.")]
Checkpoint = Annotated[
    Path | None,
    typer.Option("--checkpoint", help="Save progress in this file; the same command then goes on from it."),
]
Plot = Annotated[Path | None, typer.Option("--plot", help="Draw a picture in this .png, .svg or .pdf file.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Let an output replace a file that minimaxcal did not write.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]


@dataclass(frozen=True)
class Game:
    """The options that choose a game. A command's parameter of this type stands for them all."""

    size: Size = None
    horizon: Horizon = None
    grid: GridText = "midpoints"
    measure: Measure = "ece"
    adversary: AdversaryKind = "adaptive"
    groups: Groups = None
    chances: Chances = None
    experts: Annotated[
        int | None, typer.Option(help="Play for regret against this many experts, in place of -N.")
    ] = None
    regret: Regret = None

    def build(self) -> "RepeatedGame":
        from minimaxcal.games.families import read_variant

        groups, chances = read_groups(self.groups), read_chances(self.chances)
        variant = read_variant(self.size, self.grid, self.measure, groups, chances, self.experts, self.regret)
        if self.horizon is None:
            raise InputError("The game needs a number of rounds: give -T, as in -T 27.")
        size = self.size if self.experts is None else self.experts
        return variant.game(self.grid, size, self.horizon, self.measure, self.adversary)


@dataclass(frozen=True)
class Tuning:
    """The forecasters' own options, each named as a keyword of some forecaster's constructor."""

    ties: Annotated[
        str | None, typer.Option(help="For approachability: average (the default) or lowest.")
    ] = None
    eta: Annotated[
        str | None,
        typer.Option(help="For approachability, hedge and blum-mansour: the step size, such as 1/3."),
    ] = None


def given(**choices: object) -> dict[str, Any]:
    """The options that the user set."""
    return {name: choice for name, choice in choices.items() if choice is not None}


def read_groups(texts: list[str] | None) -> dict[str, list[str]] | None:
    """A group is named by its contexts, as in a+b."""
    groups: dict[str, list[str]] = {}
    for text in texts or ():
        contexts = _listed(text)
        if "" in contexts or any("=" in context or len(context.split()) > 1 for context in contexts):
            raise InputError(
                f"--group takes contexts' names between commas, as in --group a,b; not {text!r}."
            )
        if not contexts:
            raise InputError("A group is empty. List its contexts, as in --group a,b.")
        if groups.setdefault("+".join(contexts), contexts) != contexts:
            raise InputError(f"Two groups would both be called {'+'.join(contexts)}. Use names without +.")
    return groups or None


def read_chances(text: str | None) -> dict[str, str] | None:
    if text is None:
        return None
    pairs = [[part.strip() for part in entry.split("=")] for entry in _listed(text)]
    if any(len(pair) != 2 for pair in pairs) or len({pair[0] for pair in pairs}) < len(pairs):
        raise InputError(
            f"--chances gives each context its probability once, as in a=1/4,b=1/2,c=1/4; not {text!r}."
        )
    return dict(pairs)


def _listed(text: str) -> list[str]:
    bare = text.strip().removesuffix(",")
    return [entry.strip() for entry in bare.split(",")] if bare else []
