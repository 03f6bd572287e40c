"""What the two formats share: words, quoted labels, numbers, braces, and the heading."""

import re
import reprlib
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TypeVar

from minimaxcal.core.budget import Budget
from minimaxcal.core.errors import InputError
from minimaxcal.core.rationals import MAX_NUMBER_LENGTH, Rational, fraction_text
from minimaxcal.files.writing import FileKind
from minimaxcal.trees.builder import SMALLER_GAME, require_few_nodes, two_players
from minimaxcal.trees.matrices import read_payoff
from minimaxcal.trees.tree import Tree

Item = TypeVar("Item")

END = ""
GAME_FILE = FileKind("game file")

# A label, a word, or one character: a brace, a comma, or a quote that is never closed.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\s{},"]++|\S', re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\])')
_MOST_INDEX_DIGITS = 18


class Tokens:
    """A file read from left to right. `next` is the coming token, and `line` is where an error lies."""

    def __init__(self, text: str, budget: Budget, job: str) -> None:
        self.budget, self.job = budget, job
        self._text = text
        self._matches = _TOKEN.finditer(text)
        self._read_number = lru_cache(maxsize=4096)(read_payoff)
        self.next = END
        self._next_offset = 0
        self.take()

    @property
    def line(self) -> int:
        return self._text.count("\n", 0, self.offset) + 1

    @property
    def at_label(self) -> bool:
        return len(self.next) > 1 and self.next[0] == '"'

    def take(self) -> str:
        token, self.offset = self.next, self._next_offset
        match = next(self._matches, None)
        self.next, self._next_offset = (match[0], match.start()) if match else (END, self.offset)
        return token

    def skip(self, token: str) -> bool:
        """Take the token if it comes next."""
        return self.next == token and self.take() == token

    def expect(self, token: str, what: str) -> None:
        if not self.skip(token):
            raise self.unexpected(what)

    def unexpected(self, what: str) -> InputError:
        self.offset = self._next_offset
        special = {END: "the end of the file", '"': "a quote that is never closed"}
        return InputError(f"Expected {what}, but found {special.get(self.next) or reprlib.repr(self.next)}.")

    def label(self, what: str = "a label") -> str:
        if not self.at_label:
            raise self.unexpected(f'{what} in double quotes, such as ""')
        text = self.take()[1:-1]
        return _ESCAPE.sub(r"\1", text) if "\\" in text else text

    def optional_label(self) -> str | None:
        return self.label() if self.at_label else None

    def index(self, what: str) -> int:
        if not (self.next.isdecimal() and len(self.next) <= _MOST_INDEX_DIGITS):
            raise self.unexpected(f"{what} (a whole number)")
        return int(self.take())

    def number(self, what: str) -> Rational:
        if self.next[:1] in '{},"':
            raise self.unexpected(what.lower())
        return self._read_number(self.take(), what)

    def braced(self, item: Callable[[], Item], what: str) -> list[Item]:
        self.expect("{", f"'{{' and {what}")
        items = []
        while not self.skip("}"):
            self.budget.check(self.job, SMALLER_GAME)
            items.append(item())
            require_few_nodes(len(items))
        return items

    def payoffs(self) -> tuple[Rational, Rational]:
        """Both players' payoffs, up to and with the closing brace. A comma may follow each."""
        first = self.number("Player 1's payoff")
        self.skip(",")
        second = self.number("Player 2's payoff")
        self.skip(",")
        self.expect("}", "'}' after two payoffs (write numbers as 1000.5 or 1/2, with no comma inside)")
        return first, second

    def heading(self, version: str) -> tuple[str, tuple[str, str]]:
        """The title and the players, which follow the format's name."""
        self.expect(version, f"the format's version, {version}")
        if not self.skip("D"):
            self.expect("R", "the letter R")
        title = self.label("the title")
        players = self.braced(lambda: self.label("a player's name"), "the players")
        return title, two_players(players)


def quoted(label: str) -> str:
    return '"' + label.replace("\\", "\\\\").replace('"', '\\"') + '"'


def braced(items: Iterable[str]) -> str:
    return f"{{ {' '.join(items)} }}"


def heading(start: str, title: str, tree: Tree) -> str:
    return f"{start} R {quoted(title)} {braced(map(quoted, tree.players))}"


def number_text(number: Rational) -> str:
    text = fraction_text(number)
    if len(text) > MAX_NUMBER_LENGTH:
        raise InputError(
            f"A number in this game has {len(text):,} characters, and a game file allows "
            f"{MAX_NUMBER_LENGTH:,}. Use shorter fractions."
        )
    return text


def payoff_text(tree: Tree, payoff: Rational) -> str:
    return f"{number_text(payoff)} {number_text(tree.nodes.constant - payoff)}"
