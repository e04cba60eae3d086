"""A model's episode: a session, with variables that go by name and a record of the calls."""

import secrets
from collections.abc import Iterable, Mapping

from causal_env.agent import Result, Value
from causal_env.errors import InputError, unknown
from causal_env.inference.belief.belief import Belief, confidence_for
from causal_env.lab.episode_setup import Setup
from causal_env.lab.rows import LONGEST_NOTES, Log
from causal_env.lab.session import Session
from causal_env.text.replies import lab_value
from causal_env.tournament.storage.records import sketch_json
from causal_env.wording import without_middle


class BadCallError(InputError):
    """A call that was not carried out. The model reads this message, and no other error's."""


class Visit(Session):
    """One episode that is played through tools.

    Attributes
    ----------
    handle
        What the model calls the episode. It is random, so it says nothing of the world.
    calls
        Each call with its reply, as text.
    is_void
        Whether the lab has failed in it, so that it does not count.
    """

    def __init__(self, setup: Setup, assisted: bool) -> None:
        super().__init__(setup, keep_notebook=True)
        self.handle = secrets.token_hex(4)
        self.sketch = sketch_json(setup)
        self.calls: list[str] = []
        self.is_void = False
        self._belief: Belief | None = None
        self._believed = 0
        if assisted:
            confidence = confidence_for(self.task)
            self._belief = Belief(self.task, setup.start.copy(), confidence=confidence)

    def position(self, name: str) -> int:
        """Return a variable's position."""
        if name not in self.task.names:
            raise BadCallError(unknown("variable", name, self.task.names))
        return self.task.names.index(name)

    def positions(self, names: Iterable[str] | None) -> list[int]:
        """Return the positions of some variables, each once, or else of all."""
        return [self.position(name) for name in dict.fromkeys(names or self.task.names)]

    def treatment(self, do: Mapping[str, float | str]) -> dict[int, Value]:
        """Read what to set."""
        given = {self.position(name): value for name, value in do.items()}
        return {v: lab_value(self.task, v, value) for v, value in given.items()}

    def result(self, number: int) -> Result:
        """Return an earlier experiment's result. The first is number 1."""
        if number > len(self.notebook):
            raise BadCallError(f"there is no experiment {number}; `status` lists those you bought")
        return self.notebook[number - 1]

    def belief(self) -> Belief:
        """Return the belief that the agent ``bayes`` would have after these experiments."""
        assert self._belief is not None, "only an assisted model has the tool"
        for result in self.notebook[self._believed :]:
            self._belief.update(result)
            self._believed += 1
        return self._belief

    def rows(self) -> Log:
        """Return the episode's rows as they stand, with no player's name yet."""
        log = self.log("")
        log.episode.update(
            ending="submitted" if self.ended else "abandoned",
            tool_calls=len(self.calls),
            transcript=without_middle("\n\n".join(self.calls), LONGEST_NOTES),
        )
        return log
