"""Joins the Lean sources in this folder into one file that stands alone."""

import re
from graphlib import TopologicalSorter
from importlib.resources import files

from minimaxcal.files.writing import FileKind, PathLike, replacing

LEAN_FILE = FileKind("Lean file")
_IMPORT = re.compile(r"^import (\w+)\n+", re.MULTILINE)


def joined(module: str) -> str:
    """A source, after those that it imports. All of them lead back to `Statement`, which so comes first."""
    texts, waiting = {}, [module]
    for name in waiting:
        texts[name] = files(__package__).joinpath(f"{name}.lean").read_text("utf-8")
        waiting += [imported for imported in _IMPORT.findall(texts[name]) if imported not in waiting]
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in texts.items()}).static_order()
    return "\n".join(_IMPORT.sub("", texts[name]) for name in order)


def write_joined(path: PathLike, heading: str, module: str, ending: str = "", *, overwrite: bool) -> None:
    """Write the heading as a comment, then the module with its imports, then the Lean code of `ending`."""
    comment = "".join(f"-- {line}\n" for line in [*heading.splitlines(), LEAN_FILE.stamp])
    with replacing(path, LEAN_FILE, overwrite=overwrite) as scratch:
        scratch.write_bytes(f"{comment}\n{joined(module)}{ending}".encode())
