"""The Lean proof of the law on midpoints, and of Haghtalab's theorem."""

from minimaxcal.evidence.lean.joining import write_joined
from minimaxcal.files.writing import PathLike

_HEADING = """\
The value of the calibration game on n midpoints, for every n and every horizon.
Check it with Lean 4.33, which needs no other library: lean FILE
Read the definitions that come first, and the last two theorems, `haghtalab` and `law`.
The proofs rest on Lean's kernel and its three standard axioms alone, which Lean prints at the end."""
_ENDING = "\n#print axioms Minimaxcal.haghtalab\n#print axioms Minimaxcal.law\n"


def write_lean_law(path: PathLike, *, overwrite: bool = False) -> None:
    """Write a Lean file that bounds the value V under ECE on N midpoints, for every N and T.

    Its theorem ``law`` says that ``1/(2N) <= V <= 1/(2N) + (N + 1)^2 / (2T)``, and its theorem ``haghtalab``
    that ``V <= 1/N`` whenever ``T >= N^3``. Writing needs no Lean, and checks nothing: run ``lean FILE``,
    with Lean 4.33.

    Parameters
    ----------
    path : str or path
        The file to write, such as ``"Law.lean"``.
    overwrite : bool
        Replace whatever is at `path`. By default, only a Lean file that minimaxcal wrote is replaced.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import minimaxcal as mc
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "Law.lean")
    ...     mc.write_lean_law(path)
    ...     print("theorem law" in path.read_text("utf-8"))
    ...
    True
    """
    write_joined(path, _HEADING, "Law", _ENDING, overwrite=overwrite)
