"""The Typer application: a command for each module of `commands`."""

import importlib
import inspect
import os
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from minimaxcal import __version__
from minimaxcal.cli import CLOSED_PIPE, commands
from minimaxcal.core.errors import InputError

app = typer.Typer(
    help="Exact and proven values, and optimal strategies, of the finite calibration game.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich would cut words in a narrow terminal, and show 10:100:10 with an emoji
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"minimaxcal {__version__}")
        raise typer.Exit


@app.callback()
def _commands(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Keeps each command a subcommand."""


def _delivering(command: Callable[..., None]) -> Callable[..., None]:
    """Output that cannot be written must not end in status 1, which says that a statement is false."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            try:
                command(**arguments)
            finally:
                print(end="", flush=True)
        except OSError as error:
            sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115 (Python flushes it again on exit)
            if isinstance(error, BrokenPipeError):
                raise typer.Exit(CLOSED_PIPE) from None
            raise InputError(f"Cannot read or write: {error}. Choose another place.") from error

    return run


def _with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees the fields of a dataclass, such as `options.Game`, in place of a parameter of that type."""
    own = inspect.signature(command).parameters
    groups = [name for name in own if is_dataclass(own[name].annotation)]
    fields = {name: inspect.signature(own[name].annotation).parameters for name in groups}

    @wraps(command)
    def run(**arguments: Any) -> None:
        for name in groups:
            arguments[name] = own[name].annotation(**{field: arguments.pop(field) for field in fields[name]})
        command(**arguments)

    spliced = (one for name in own for one in (fields[name].values() if name in groups else [own[name]]))
    vars(run)["__signature__"] = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in spliced])
    return run


for _module in pkgutil.iter_modules(commands.__path__):
    _command = importlib.import_module(f"{commands.__name__}.{_module.name}").command
    app.command(_module.name, short_help=_command.__doc__)(_delivering(_with_option_groups(_command)))
