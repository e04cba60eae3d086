"""Results of format 1 describe the same worlds in other terms, which `compare` has to match."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from causal_env.errors import InputError
from causal_env.lab.scenario import Scenario
from causal_env.tournament.storage.resuming import Config, python_meanings
from causal_env.tournament.storage.store import reading
from causal_env.usercode.fingerprints import imports_fingerprint
from causal_env.usercode.format_1 import text_fingerprint


def is_format_1(config: Mapping[str, Any]) -> bool:
    """Say whether a stored configuration is of that format."""
    return "python_files" not in config


def in_todays_terms(config: Mapping[str, Any], folder: Path) -> Config:
    """Describe the worlds as a run would today. No code of theirs is run."""
    with reading(folder) as store:
        files = store.files()
    variants = []
    for variant in config["variants"]:
        settings, imports = variant["settings"], variant["imports"]
        if settings["world"]["kind"] in ("fitted", "replay"):
            # A table is now known by the columns that the world reads.
            with suppress(InputError):
                settings = json.loads(json.dumps(Scenario.restore(settings, files).dump()))
        if imports == text_fingerprint([]):
            imports = imports_fingerprint([])
        variants.append(variant | {"settings": settings, "imports": imports})
    return {**config, "variants": variants, "python_files": python_meanings(files)}
