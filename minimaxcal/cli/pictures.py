"""A picture's file, for `--plot`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from minimaxcal.core.errors import InputError
from minimaxcal.files.writing import FileKind, replacing, require_distinct, require_writable

PICTURE = FileKind("picture")


def require_picture(path: Path | None, *others: Path | None, overwrite: bool) -> None:
    """Refuse a `--plot` that could not be written, or that is one of the command's `others`."""
    if path is None:
        return
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"Cannot tell the picture's format from {path}. End its name in .png, .svg or .pdf.")
    require_distinct(*others, path)
    require_writable(path, PICTURE, overwrite=overwrite)


def save_picture(path: Path, plot: Callable[..., Any], subject: object, *, overwrite: bool) -> None:
    """Draw `subject` on a figure that needs no display, and write it atomically."""
    from minimaxcal.plots.style import PaperFigure

    figure = PaperFigure(layout="constrained")
    plot(subject, ax=figure.add_subplot())
    form = path.suffix[1:].lower()
    # A PNG's parts have checksums of their own, which filling in a stamp would break.
    maker = {"Software": "minimaxcal"} if form == "png" else {"Creator": PICTURE.stamp}
    with replacing(path, PICTURE, overwrite=overwrite) as scratch:
        figure.savefig(scratch, format=form, dpi=300, metadata=maker)
