"""Where calls arrive: checking them, handing out episodes, and writing replies that fit."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from causal_env.errors import IllegalChoiceError, InputError, unknown
from causal_env.settings import parse
from causal_env.tools.table import InEpisode, tools
from causal_env.tools.visit import Answer, Visit
from causal_env.wording import plain, without_middle

INSTRUCTIONS = (
    "You run a simulated lab. Call `start` to learn your goal and the rules, study the data, buy "
    "the experiments that are worth their price, and then call `submit`."
)

_MOST_BYTES = 15_500  # with the note on what was left out, under the 16 KB that inspect_ai keeps
_LONGEST_ERROR = 1000
_CLOSED = "the lab has failed, through no fault of yours, and is closed; stop here"
_NARROWING = (
    "These were too long. Ask `status`, `observations` or `belief` about a few `variables` at a "
    "time. `observations` lists all the names."
)


class Desk:
    """Serves one visit after another. A call never waits, so in one thread no two can overlap.

    Parameters
    ----------
    save
        Called after every call, with the visit as it then stands.

    Attributes
    ----------
    failure
        The lab's own error, such as a world that cannot be built. It closes the desk, as it would
        stop a tournament. Its message may tell of the truth, so the model never reads it.
    """

    def __init__(
        self, visits: Iterator[Visit], assisted: bool, save: Callable[[Visit], None]
    ) -> None:
        self.tools = tools(assisted)
        self._visits, self._save = visits, save
        self._visit: Visit | None = None
        self.failure: Exception | None = None

    def listing(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """Yield each tool's name, its description, and the JSON schema of its arguments."""
        for name, tool in self.tools.items():
            schema = tool.model_json_schema()
            yield name, schema.pop("description"), schema

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        """Return a call's reply in JSON, or raise `IllegalChoiceError`, which is free."""
        if self.failure:
            raise IllegalChoiceError(_CLOSED)
        try:
            reply = _fitted(self._reply(name, arguments))
        except IllegalChoiceError as error:
            problem = without_middle(error.problem, _LONGEST_ERROR)
            self._record(name, arguments, f"Refused: {problem}")
            raise IllegalChoiceError(problem) from None
        except Exception as error:
            self.failure = error
            logging.getLogger(__name__).error("The lab has failed, and is closed: %s", plain(error))
            if self._visit and name != "start":  # the one before a start was abandoned
                self._visit.is_void = True
                self._save(self._visit)
            raise IllegalChoiceError(_CLOSED) from None
        self._record(name, arguments, reply)
        return reply

    def _reply(self, name: str, arguments: Mapping[str, Any]) -> Answer:
        if name not in self.tools:
            raise IllegalChoiceError(unknown("tool", name, self.tools))
        try:
            call = parse(self.tools[name], arguments, name)
        except InputError as error:
            raise IllegalChoiceError(str(error)) from None
        if not isinstance(call, InEpisode):
            if (following := next(self._visits, None)) is None:
                raise IllegalChoiceError("there are no more episodes to start")
            self._visit = following
        elif not self._visit or call.episode != self._visit.handle:
            raise IllegalChoiceError("no such episode is open; give the one that `start` returned")
        return call.reply(self._visit)

    def _record(self, name: str, arguments: Mapping[str, Any], reply: str) -> None:
        if self._visit:
            self._visit.calls.append(f"=== {name} {json.dumps(arguments)} ===\n{reply}")
            self._save(self._visit)
            if self._visit.ended:
                self._visit = None


def _fitted(reply: Answer) -> str:
    """Write each part of a reply that still fits, and name the others."""
    kept: Answer = {}
    for key, part in _rounded(reply).items():
        longer = kept | {key: part}
        if len(_json(longer).encode()) <= _MOST_BYTES:
            kept = longer
    if left_out := [key for key in reply if key not in kept]:
        kept.update(left_out=left_out, note=_NARROWING)
    return _json(kept)


def _json(reply: Answer) -> str:
    return json.dumps(reply, separators=(",", ":"), ensure_ascii=False)


def _rounded(reply: Answer) -> Any:
    """Keep six digits of each fraction. JSON has only null for what is unknown or infinite."""
    return json.loads(
        json.dumps(reply, default=lambda number: number.item()),  # NumPy's
        parse_float=lambda digits: float(f"{float(digits):.6g}"),
        parse_constant=lambda name: None,
    )
