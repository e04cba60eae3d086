"""Fingerprints of worlds that are written in Python, by which a study notices a change."""

from causal_env.settings import files_in
from causal_env.usercode.fingerprints import imports_fingerprint, short_hash
from causal_env.worlds.sources.functions import try_out
from causal_env.worlds.sources.kinds import MixedWorlds
from causal_env.worlds.sources.python_worlds import PythonWorlds
from causal_env.worlds.world import WorldSource


def python_worlds_in(source: WorldSource) -> list[PythonWorlds]:
    """List the parts of a source that run a user's functions."""
    if isinstance(source, MixedWorlds):
        return [found for part in source.parts for found in python_worlds_in(part)]
    return [source] if isinstance(source, PythonWorlds) else []


def world_fingerprints(source: WorldSource) -> dict[str, str]:
    """Hash what its settings cannot show: the modules that it imports, and what it returns."""
    answers = [try_out(part.load()) for part in python_worlds_in(source)]
    if not answers:
        return {}
    return {"imports": imports_fingerprint(files_in(source)), "answers": short_hash(answers)}
