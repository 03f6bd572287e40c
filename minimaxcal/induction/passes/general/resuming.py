"""What the general pass puts in a checkpoint, and gets back from one.

A save holds the listed rounds that are still needed, the values of the earliest round that has any, and the
step under way. A step lists one round or values it, piece by piece, and so can stop after any piece.
"""

import hashlib
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from minimaxcal.core.arrays import Array
from minimaxcal.files.checkpoints import Stage, State, require_unchanged
from minimaxcal.induction.passes.general import costs
from minimaxcal.induction.states.simplifying import Simplifier


class SavedWork:
    """For the pass that `simplifier` serves, with neither side fixed. With None, nothing is saved or resumed.

    Attributes
    ----------
    sizes : those of the rounds that have been listed.
    valued : the earliest round that has been valued, and the fields of its `Valued`.
    """

    def __init__(self, simplifier: Simplifier | None = None) -> None:
        self._key, self._stage = None, Stage(None)
        if simplifier:
            self._key, cost = f"general {simplifier.rules.label}", costs.of_free_game(simplifier).at_least
            self._stage = Stage(self._key, cost.memory, cost.seconds)
            # They decide which states are listed, and a measure's vertices can change them.
            require_unchanged(f"{self._key}, symmetries", repr(simplifier.symmetries), "the measure")
        self._earlier = self._stage.resumed()
        self.sizes = costs.Sizes(*self._earlier.pop("sizes", ()))
        self.valued: tuple[int, Any] | None = self._earlier.pop("valued", None)
        # The references are weak, so that a round leaves the saves once the pass lets go of it.
        self._listed: WeakValueDictionary[int, Array] = WeakValueDictionary(self._earlier.get("listed", []))

    def take_listed(self) -> list[tuple[int, Array]]:
        """The rounds that an earlier run held, each with its keys."""
        listed: list[tuple[int, Array]] = self._earlier.pop("listed", [])
        return listed

    def take_step(self, name: str) -> State:
        """How far an earlier run got with this step: its `done` states, and what it offered."""
        step: State = self._earlier.pop("step", {})
        return step if step.get("name") == name else {}

    def add_listed(self, t: int, keys: Array) -> None:
        if self._key:
            self._listed[t] = keys

    def offer(self, name: str, done: int, partial: Callable[[], State]) -> None:
        """Save, if that is due, with the step `name` finished for its first `done` states."""

        def state() -> State:
            listed = [(t, keys) for t, keys in self._listed.items() if not self.valued or t < self.valued[0]]
            step = {"name": name, "done": done} | partial()
            return {"listed": sorted(listed), "sizes": self.sizes, "valued": self.valued, "step": step}

        self._stage.offer(state)

    def remember_totals(self, keys: Array, totals: Array) -> None:
        """A measure with no name is known by its totals in the final states, whose `keys` these are."""
        if self._key:
            digest = hashlib.sha256(totals.data).hexdigest()
            require_unchanged(f"{self._key}, final totals", digest, "the measure")
            Stage(f"{self._key}, final states").keep(lambda: {"keys": keys})

    def require_same_totals(self, totals_of: Callable[[Array], Array]) -> None:
        """Refuse the checkpoint unless the measure still gives the totals that were remembered."""
        keys = Stage(f"{self._key}, final states").resumed()["keys"]
        self.remember_totals(keys, totals_of(keys))
