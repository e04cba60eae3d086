"""An entrant is an agent as a tournament enters it: a name, options, and code that can travel."""

import copy
import inspect
import linecache
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pydantic

from causal_env.agent import Agent
from causal_env.catalog import file_in_spec, load_agent
from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.settings import Settings
from causal_env.usercode import pickling
from causal_env.usercode.fingerprints import source_fingerprint
from causal_env.usercode.object_fingerprints import object_fingerprint
from causal_env.usercode.secret_options import Secrets
from causal_env.usercode.shown_options import hidden_among, logged


class AgentTable(Settings):
    """An entry of ``agents``. A bare spec or class is short for ``{use = ...}``.

    A bare spec may start with a name, as in ``v2=./mine.py:Mine``.
    """

    use: Any
    name: str | None = pydantic.Field(None, min_length=1)
    stream: str | None = pydantic.Field(None, min_length=1)
    options: dict[str, Any] = pydantic.Field(default_factory=dict)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _expand_bare_agent(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            return given
        if isinstance(given, str) and (named := re.fullmatch(r"([^/\\=]*?)\s*=\s*(.+)", given)):
            return {"name": named[1], "use": named[2]}
        return {"use": given}

    @pydantic.field_validator("use")
    @classmethod
    def _spec_or_class(cls, use: Any) -> Any:
        if isinstance(use, str | Path):
            return str(use)
        if not (inspect.isclass(use) and issubclass(use, Agent)):
            given = use if inspect.isclass(use) else f"this {type(use).__name__}"
            raise ValueError(f"give an agent's spec or its class, a subclass of Agent, not {given}")
        package, _, module = use.__module__.rpartition(".")
        return module.replace("_", "-") if package == "causal_env.agents" else use


@dataclass(frozen=True)
class Entrant:
    """A named agent with its options, as data that any worker can `load`.

    Attributes
    ----------
    spec
        None for a class from a script or notebook, which travels by value.
    file
        The content of the spec's file, if it names one.
    pickled
        The options, and the class if there is no spec.
    options
        The options as they are logged, with a fingerprint for each of the `hidden` ones.
    secrets
        The texts in the hidden options.
    stream
        The name that seeds its random numbers.
    family, point
        The agent's own name and, for a copy that a sweep made and named, the swept options.
    declared
        What an instance declares, such as its ``needs``, for a process that never loads the class.
    skips
        The names of the scenarios that do not suit it.
    """

    name: str
    family: str
    fingerprint: str
    stream: str
    options: dict[str, Any]
    spec: str | None = None
    file: UserFile | None = None
    pickled: bytes = field(default=b"", repr=False)
    hidden: frozenset[str] = frozenset()
    secrets: Secrets = field(default_factory=Secrets)
    point: Mapping[str, Any] = field(default_factory=dict)
    declared: Any = Agent
    skips: frozenset[str] = frozenset()

    def load(self) -> Callable[[], Agent]:
        """Load the class in this process. Return what makes agents that share no option's value."""
        agent, options = pickling.received(self.pickled, f"agent {self.name!r}")
        if self.file:
            # Tracebacks then quote the code that ran, also on a machine without the file.
            lines = self.file.content.decode(errors="replace").splitlines(keepends=True)
            linecache.cache[self.file.name] = (0, None, lines, self.file.name)
        agent = load_agent(self.spec, self.file) if self.spec else agent
        return lambda: agent(**copy.deepcopy(options))

    def sample(self) -> Agent:
        """Make an instance, or say what is wrong with the class or its options."""
        make = self.load()
        try:
            return make()
        except InputError as error:
            problem = str(error)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            problem = f"it cannot be made with the options {self.options!r:.200}: {cause}"
        # Raised out here, it does not carry the agent's own error, which may quote a secret.
        raise InputError(f"agent {self.name!r}: {self.secrets.hidden(problem)}")


def as_entrant(table: AgentTable, folder: Path = Path()) -> Entrant:
    """Load an agent, whose files are found from `folder`, but make no instance."""
    spec = table.use if isinstance(table.use, str) else None
    file = None
    if spec and (path := file_in_spec(spec)):
        file = UserFile.read(folder / path)
        spec = file.name if spec.endswith(".py") else f"{file.name}:{spec.rpartition(':')[2]}"
    agent = load_agent(spec, file) if spec else table.use
    listed_name = spec if spec and not file and ":" not in spec else None
    name = table.name or listed_name or agent.__name__
    options = {
        key: UserFile.read(folder / Path(value).expanduser())
        if key in agent.file_options and isinstance(value, str | Path)
        else value
        for key, value in table.options.items()
    }
    homes = [] if spec else [base.__module__ for base in agent.__mro__]
    hidden = hidden_among(options, agent)
    return Entrant(
        name=name,
        family=name,
        spec=spec,
        file=file,
        pickled=pickling.to_send((None if spec else agent, options), homes, f"agent {name!r}"),
        options={key: logged(value, key in hidden) for key, value in options.items()},
        hidden=hidden,
        fingerprint=source_fingerprint(agent, file) if spec else object_fingerprint(agent),
        secrets=Secrets.among({key: options[key] for key in hidden}),
        stream=table.stream or name,
    )
