"""A value's certificate as a Lean file. Only integers and fractions pass from one to the other, no text."""

from dataclasses import replace
from fractions import Fraction
from typing import Any, cast

from minimaxcal import checker
from minimaxcal.core.errors import InputError
from minimaxcal.evidence.certificates import check_file
from minimaxcal.evidence.lean.joining import LEAN_FILE, write_joined
from minimaxcal.evidence.value_certificates import Rounds
from minimaxcal.files.writing import PathLike, require_distinct, require_writable
from minimaxcal.result import Result

# The kernel keeps every step that it takes. This many, as `_suits_kernel` counts, take a minute and 2.5 GB.
_KERNEL_STEPS = 10_000
# It also goes deeper with each round, and has a limit on that.
_KERNEL_ROUNDS = 64

_BY_KERNEL = "Lean's kernel alone checks it (decide +kernel)."
_BY_COMPILER = "It is too long for Lean's kernel, so it trusts Lean's compiler too (native_decide)."
_OTHER_KINDS = {2: "a law about every T", 3: "a forecaster's worst case"}
_OTHER_GAMES = {"vector": "a vector game", "groups": "a game with groups", "markov": "a Markov game"}

_HEADING = """\
The value of the calibration game under ECE, at N = {size} and T = {horizon}: `theorem value`, at the end.
{method}
Run `lean` on this file, with Lean 4.33. It needs no other library."""

_ENDING = """
/-! The certificate, and what it proves. -/

namespace Minimaxcal

{definitions}def certificate : Certificate where
  scale := {scale}
  points := {points}
  whole := 2 ^ {bits:d}
  rounds := {rounds}

theorem value : ValueAtLeast {game} ({lower}) ∧ ValueAtMost {game} ({upper}) :=
  certificate.sound (by {tactic})

#print axioms value

end Minimaxcal
"""


def write_lean_value(certificate: PathLike, path: PathLike, *, overwrite: bool = False) -> Result:
    """Check a certificate, and write a file from which Lean 4.33 proves its bounds. Writing needs no Lean.

    Parameters
    ----------
    certificate : str or path
        What `write_certificate` wrote for a game's value under ECE, on any grid. Other kinds are refused.
    path : str or path
        The Lean file. It holds the game's definition, and `theorem value` with the certificate's bounds.
    overwrite : bool
        Replace whatever is at `path`. By default, only a Lean file that minimaxcal wrote is replaced.

    Returns
    -------
    Result
        What `read_certificate` would return. A note says whether the proof rests on Lean's kernel alone, or,
        in a larger game, on its compiler too.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import minimaxcal as mc
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     certificate, path = pathlib.Path(folder, "value.json"), pathlib.Path(folder, "Value.lean")
    ...     _ = mc.write_certificate(mc.CalibrationGame(mc.Grid.midpoints(2), 3), certificate)
    ...     print(mc.write_lean_value(certificate, path).notes[0])
    ...
    The proof is in ...Value.lean. Lean's kernel alone checks it (decide +kernel).
    """
    require_distinct(certificate, path)
    require_writable(path, LEAN_FILE, overwrite=overwrite)
    proof, data = check_file(certificate, _require_value_under_ece)
    grid, horizon = checker.read_grid(data["grid"]), len(data["rounds"])
    points, scale = checker.scaled(data["grid"])
    ordered = [sorted(rows) for rows in data["rounds"]]
    if _suits_kernel(len(grid), ordered):
        module, tactic, method, rounds = "Soundness", "decide +kernel", _BY_KERNEL, _as_terms(ordered)
    else:
        module, tactic, method, rounds = "Parsing", "native_decide", _BY_COMPILER, _as_text(ordered)
    ending = _ENDING.format(
        scale=scale,
        points=points,
        bits=data["bits"],
        game=f"[{', '.join(map(str, grid))}] {horizon}",
        lower=Fraction(data["lower"]),
        upper=Fraction(data["upper"]),
        tactic=tactic,
        **rounds,
    )
    heading = _HEADING.format(size=len(grid), horizon=horizon, method=method)
    write_joined(path, heading, module, ending, overwrite=overwrite)
    return replace(cast(Result, proof), notes=(f"The proof is in {path}. {method}",))


def _require_value_under_ece(data: dict[str, Any]) -> None:
    if data["version"] != 1:
        subject = _OTHER_KINDS.get(data["version"]) or _OTHER_GAMES[data["game"]]
    elif data["measure"] != "ece":
        subject = f"the measure {data['measure']}"
    else:
        return
    raise InputError(
        f"This certificate is about {subject}, and the proof in Lean is for one calibration game's value "
        "under ECE. Check it without --lean (read_certificate)."
    )


def _suits_kernel(size: int, rounds: Rounds) -> bool:
    # Each forecast in each row clamps every bias, and looks up a state in about six steps.
    return sum(map(len, rounds)) * size * (size + 6) <= _KERNEL_STEPS and len(rounds) <= _KERNEL_ROUNDS


def _as_terms(rounds: Rounds) -> dict[str, str]:
    """A definition for each round. Nothing is run, so `noncomputable` saves compiling them."""
    names = [f"round{number}" for number in range(1, len(rounds) + 1)]
    definitions = ""
    for name, rows in zip(names, rounds, strict=True):
        terms = ",\n".join(f"  ({state}, ⟨{mix}, {dry:d}, {wet:d}⟩)" for state, mix, (dry, wet) in rows)
        definitions += f"noncomputable def {name} : Round := .of [\n{terms}]\n\n"
    return {"definitions": f"{definitions}noncomputable ", "rounds": f"[{', '.join(names)}]"}


def _as_text(rounds: Rounds) -> dict[str, str]:
    """One string, as Parsing.lean reads it."""
    lines = (
        (" | ".join(" ".join(map("{:d}".format, part)) for part in row) for row in rows) for rows in rounds
    )
    text = "\n\n".join(map("\n".join, lines))
    return {"definitions": "", "rounds": f'parseRounds "\n{text}"'}
