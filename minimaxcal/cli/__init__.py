"""The command line. It computes nothing, and loads a solver only when a command runs."""

import atexit
import gc
import io
import os
import sys
import traceback
from contextlib import suppress

from minimaxcal.core.errors import MinimaxcalError

CLOSED_PIPE = 141  # what a shell reports for SIGPIPE


def main() -> None:
    """Status 1 says that a statement is false, so no crash may end in it, as Python's own would."""
    try:
        _run()
    except MinimaxcalError as error:
        _fail(str(error))
    except MemoryError:
        _fail("memory ran out. Choose a smaller game, or set --max-memory lower.")
    except ImportError as error:
        cause = str(error).strip().rpartition("\n")[2]
        _fail(f"a library could not be loaded ({cause}). Check the installation, and ulimit -v.")
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException:  # a panic in a library that is written in Rust is no Exception
        _fail(
            "this is a fault in minimaxcal. Please report it, with the lines above.", traceback.format_exc()
        )


def _run() -> None:
    from minimaxcal.core.memory import OBJECTS_BETWEEN_COLLECTIONS

    # Each of its threads takes address space, and it hangs if that runs out. No solver gains from them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' objects for cycles, as they load and at the end, costs a fifth of a short run.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    import typer

    from minimaxcal.cli.app import app

    try:
        app(prog_name="minimaxcal")
    except SystemExit as stop:
        # A verdict is a `typer.Exit`. Typer also exits with 1 for a closed pipe, and for any EOFError.
        is_one = stop.code == 1 or isinstance(stop.code, str)
        if not is_one or isinstance(stop.__context__, typer.Exit):
            raise
        if isinstance(stop.__context__, BrokenPipeError):
            sys.exit(CLOSED_PIPE)
        raise RuntimeError("The command stopped without a verdict.") from stop


def _fail(message: str, details: str = "") -> None:
    with suppress(OSError):
        print(f"{details}Error: {message}", file=sys.stderr)
    sys.exit(2)
