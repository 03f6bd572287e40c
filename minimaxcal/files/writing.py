"""Output files: each is written whole or not at all, and replaces only an unedited output of its kind.

A writer declares its `FileKind`, takes `overwrite`, and writes inside `replacing`::

    PAGE = FileKind("web page")

    require_writable(path, PAGE, overwrite=overwrite)  # before the work
    with replacing(path, PAGE, overwrite=overwrite) as scratch:
        scratch.write_text(f"<!-- {PAGE.stamp} -->...")
"""

import os
import re
import secrets
import shutil
import signal
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import BinaryIO

from minimaxcal.core.errors import InputError

PathLike = str | os.PathLike[str]

_BLOCK_BYTES = 2**20
_BLANK_CHECKSUM = "00000000"
# Windows keeps a file's time to 100 ns.
_TICK_NANOSECONDS = 100
_MARKED_NANOSECONDS = 10**7
_TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
# Each temporary file, with the process that made it, since a forked child inherits this.
_temporary_files: dict[Path, int] = {}


@dataclass(frozen=True)
class FileKind:
    """A kind of output, and how to tell that minimaxcal wrote a file of it.

    `replacing` seals each file with a checksum, so that one which the user has edited since counts as theirs.
    Where the format has comments, put `stamp` in one, within a megabyte of either end, to hold the checksum.
    In any other file it becomes the last digits of the modification time, which a copy may not keep.

    Attributes
    ----------
    name : str
        As messages call it, such as ``"certificate"``. It is part of the stamp, so it must never change.
    start : bytes, optional
        For a file that is read and resumed, so that edits are kept: a regular expression for its start.
    is_intact : function, optional
        For a format with a checksum of its own: whether these bytes are as we wrote them.
    """

    name: str
    start: bytes | None = None
    is_intact: Callable[[bytes], bool] | None = None

    @property
    def stamp(self) -> str:
        return self._before_checksum + _BLANK_CHECKSUM

    def with_stamp(self, text: str) -> str:
        """For a format whose only comments are the user's own text. Its reader calls `without_stamp`."""
        return f"{text} ({self.stamp})" if text else f"({self.stamp})"

    def without_stamp(self, text: str) -> str:
        return re.sub(rf" ?\({re.escape(self._before_checksum)}[0-9a-f]{{8}}\)\Z", "", text)

    def objection(self, path: Path) -> str | None:
        """Why the file is not ours to replace, or None if it is."""
        with path.open("rb") as file:
            if (offset := self._checksum_offset(file)) is not None:
                file.seek(offset)
                intact = file.read(len(_BLANK_CHECKSUM)) == _checksum(file, offset)
                return None if intact else "it has been changed since minimaxcal wrote it"
            file.seek(0)
            head = file.read(_BLOCK_BYTES)
            if not head or (self.start and re.match(self.start, head)):
                return None
            if path.stat().st_mtime_ns % _MARKED_NANOSECONDS == self._time_mark(file):
                return None
        if self.is_intact and self.is_intact(path.read_bytes()):
            return None
        return f"it exists, and nothing shows that it is a {self.name} as minimaxcal wrote it"

    def seal(self, path: Path) -> None:
        """Record the file's checksum, and put the file on the disk."""
        with path.open("rb+") as file:
            if (offset := self._checksum_offset(file)) is not None:
                checksum = _checksum(file, offset)
                file.seek(offset)
                file.write(checksum)
                file.flush()
            os.fsync(file.fileno())
            if offset is not None:
                return
            written = path.stat().st_mtime_ns
            marked = written - (written - self._time_mark(file)) % _MARKED_NANOSECONDS
        with suppress(OSError):  # where times cannot be set, the file counts as the user's
            os.utime(path, ns=(marked, marked))

    def _time_mark(self, file: BinaryIO) -> int:
        """The checksum as nanoseconds. It is never 0, which is what a coarse clock gives every file."""
        checksum = zlib.crc32(_checksum(file, file.seek(0, os.SEEK_END)) + self.name.encode())
        return _TICK_NANOSECONDS * (1 + checksum % (_MARKED_NANOSECONDS // _TICK_NANOSECONDS - 1))

    @property
    def _before_checksum(self) -> str:
        return f"{self.name} by minimaxcal, checksum "

    def _checksum_offset(self, file: BinaryIO) -> int | None:
        text = self._before_checksum.encode()
        for start in (0, max(file.seek(0, os.SEEK_END) - _BLOCK_BYTES, 0)):
            file.seek(start)
            if (found := file.read(_BLOCK_BYTES).find(text)) >= 0:
                return start + found + len(text)
        return None


def require_writable(path: PathLike | None, kind: FileKind, *, overwrite: bool) -> None:
    """Refuse an output file now, not after hours of work."""
    if path is None:
        return
    try:
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            fault = "it is not a regular file. Give a file name"
        # Root may write anything, so the mode is read too.
        elif target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            fault = "it is read-only. Make it writable, or choose another name"
        elif not (target.parent.is_dir() and os.access(target.parent, os.W_OK | os.X_OK)):
            fault = "it must be in a folder that exists and is writable. Choose another place"
        elif target.exists() and not overwrite and (objection := kind.objection(target)):
            fault = f"{objection}. Choose another name, or replace it with --overwrite (overwrite=True)"
        else:
            return
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        fault = f"{error}. Choose another name"
    raise InputError(f"Cannot write {path}: {fault}.")


def require_distinct(*paths: PathLike | None) -> None:
    """Refuse, whatever `overwrite` says, one file given twice among a call's inputs and outputs."""
    for first, second in combinations(filter(None, paths), 2):
        with suppress(OSError, ValueError):  # a file that is missing, or a name that no file can have
            if os.path.realpath(first) == os.path.realpath(second) or Path(first).samefile(second):
                break
    else:
        return
    raise InputError(f"Writing {second} would overwrite {first}, which is used too. Choose another name.")


@contextmanager
def replacing(path: PathLike, kind: FileKind, *, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes the place of `path` if the block ends well."""
    require_writable(path, kind, overwrite=overwrite)
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        with temporary(scratch):
            scratch.touch(exist_ok=False)
            if target.exists():
                _copy_permissions(target, scratch)
            yield scratch
            kind.seal(scratch)
            require_writable(path, kind, overwrite=overwrite)  # the user may have saved a file meanwhile
            scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


@contextmanager
def locked(path: PathLike, holder: str) -> Iterator[None]:
    """Keep any other `holder`, such as a sweep, from the file until the block or the process ends."""
    import filelock

    target = Path(path).resolve()
    # The file itself is replaced as it grows, so the lock is on another beside it.
    marker = target.with_name(f".{target.name}.lock")
    lock = filelock.FileLock(marker, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another {holder} is using {path}. Wait until it ends, or choose another file."
        ) from None
    except (OSError, NotImplementedError) as error:
        raise InputError(f"Cannot lock {path}: {error}. Choose another place.") from error
    try:
        with temporary(marker):
            yield
    finally:
        lock.release()


@contextmanager
def temporary(path: Path) -> Iterator[None]:
    """Remove the file when the block ends, even by a signal that would give Python no time to clean up."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in _TERMINATIONS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, _clean_up_and_end))
        _temporary_files[path] = os.getpid()
        stack.callback(_temporary_files.pop, path, None)
        stack.callback(_remove, path)
        yield


def _clean_up_and_end(number: int, frame: object) -> None:
    for path, process in list(_temporary_files.items()):
        if process == os.getpid():
            _remove(path)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    raise SystemExit(128 + number)  # a container's first process survives the signal


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _checksum(file: BinaryIO, offset: int) -> bytes:
    """Of all the file but the checksum itself, which stands at `offset`."""
    file.seek(0)
    total = 0
    while block := file.read(min(_BLOCK_BYTES, offset - file.tell())):
        total = zlib.crc32(block, total)
    file.seek(offset + len(_BLANK_CHECKSUM))
    while block := file.read(_BLOCK_BYTES):
        total = zlib.crc32(block, total)
    return b"%08x" % total


def _copy_permissions(source: Path, target: Path) -> None:
    """Before anything is written, so that a private file's content is never readable."""
    owner = source.stat()
    for user in (-1, owner.st_uid):  # only root may give a file away, but its owner may set the group
        with suppress(OSError, AttributeError):
            os.chown(target, user, owner.st_gid)
    shutil.copymode(source, target)
