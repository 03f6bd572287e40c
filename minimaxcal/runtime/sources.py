"""Names the sources of compiled code. The files on disk may have changed since Python read them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_PACKAGE_FOLDER = Path(__file__).parents[1]
_IMPORT = r"(?m)^from minimaxcal([\w.]*) import (\([^)]*\)|.*)"

_Stamp = tuple[int, int, int]


def _stamp(path: str | Path) -> _Stamp:
    status = os.stat(path)  # noqa: PTH116 (paths as text are three times as quick, and every import waits)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _stamps(folder: str | Path) -> Iterator[tuple[str, _Stamp]]:
    for entry in list(os.scandir(folder)):
        if entry.name.endswith(".py") and entry.is_file():
            yield entry.path, _stamp(entry.path)
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _stamps(entry.path)


_AT_IMPORT = dict(_stamps(_PACKAGE_FOLDER))


def sources_digest(source: Path) -> str | None:
    """A hash of a file, and of every file of the package that it imports, directly or not.

    None if one of them has changed since the package was imported: the code in memory is then unknown.
    """
    import hashlib

    files, digest = [source], hashlib.sha256()
    for file in files:
        try:
            digest.update(content := file.read_bytes())
            if _stamp(file) != _AT_IMPORT.get(str(file)):
                return None
        except OSError:
            return None
        for module, names in re.findall(_IMPORT, content.decode()):
            base = _PACKAGE_FOLDER.joinpath(*module.split("."))
            stems = [base, base / "__init__", *(base / name for name in re.findall(r"\w+", names))]
            found = (stem.with_suffix(".py") for stem in stems)
            files += [other for other in found if str(other) in _AT_IMPORT and other not in files]
    return digest.hexdigest()[:16]
