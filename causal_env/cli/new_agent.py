"""``causal-env new-agent``: a working agent to start from."""

import os
import re
import shlex
from keyword import iskeyword
from pathlib import Path
from typing import Annotated

import typer

from causal_env.atomic_write import write_whole
from causal_env.errors import InputError
from causal_env.wording import plain

TEMPLATE = '''\
# In the tournament `challenge`, the agent to beat is `bayes`, and `random-offer` shows no skill.
import causal_env


class {name}(causal_env.InferringAgent):
    """Buys the variable that it is least sure about, for its price."""

    def start_inference(self):
        # The belief learns from each result, and keeps the claim that is scored: self.graph.
        return self.start_belief()

    def choose(self, budget):
        belief, costs = self.inference, self.task.costs
        # Variables are positions. Keep those that are affordable and not yet bought...
        candidates = self.untried(belief.variables, budget)
        # ...and whose result is still in doubt, by over 0.2 nats.
        candidates = [x for x in candidates if belief.doubt(x) > 0.2]
        if not candidates:
            return None  # stop
        # Your idea goes here. Draw any random numbers from self.rng, as best() does for ties.
        x = self.best(candidates, lambda x: belief.doubt(x) / (1 + costs[x]))
        return self.experiment(x)  # {{x: a value far from its mean}}
'''


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, such as mine.py.")],
) -> None:
    """Write a small, working agent for you to edit.

    Its class is named after the file.
    """
    file = file.expanduser()
    if file.suffix != ".py":
        raise InputError(f"{plain(file)}: give a name that ends in .py, such as mine.py")
    if "," in str(file):
        raise InputError(f"{plain(file)}: commas separate agents in --agents; use a name without")
    name = class_name(file.stem)
    if os.path.lexists(file):
        raise InputError(f"{plain(file)}: this exists already; give another name")
    write_whole(file, [TEMPLATE.format(name=name).encode()])
    spec = plain(f"{os.path.join(os.curdir, file)}:{name}")  # noqa: PTH118, as Path drops the dot
    print(f"Wrote {plain(file)}. Edit its choose(), then check it and rank it:\n")
    print(f"  causal-env check-agent {shlex.quote(spec)}")
    agents = shlex.quote(f"random-offer,bayes,{spec}")
    print(f"  causal-env run standard --agents {agents} --out {shlex.quote(f'results/{name}')}")
    print(f"\nAfter an edit, run it again with --replace {name}. All three have the same belief:")
    print("bayes is the agent to beat, and random-offer shows no skill in choosing.")
    print("They lie far apart in the challenge, which takes a few minutes:\n")
    print(f"  causal-env run challenge --agents {agents}")


def class_name(stem: str) -> str:
    """Name a class after its file, or else ``Mine``.

    Examples
    --------
    >>> [class_name(stem) for stem in ["my-UCB_v2", "2nd try", "none"]]
    ['MyUCBV2', 'Mine', 'Mine']
    """
    name = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", stem))
    return name if name.isascii() and name.isidentifier() and not iskeyword(name) else "Mine"
