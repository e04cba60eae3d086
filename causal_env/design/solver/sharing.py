"""Experiments that serve several districts.

A variable is paid for once in each experiment, so districts that need the same variables gain by
sharing one. But an experiment cannot serve a district in which it sets a variable, so one
experiment for all can be dearer than several, or impossible.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from causal_env.design.solver.costs import cost_of
from causal_env.design.solver.requirement import Requirement, dearest_first, pruned
from causal_env.design.solver.search_limit import SearchLimit
from causal_env.graphs.bits import union


@dataclass(frozen=True)
class SharedExperiment:
    """The variables to set, and the districts that this serves."""

    targets: int
    requirements: tuple[Requirement, ...]

    @property
    def cost(self) -> float:
        """What setting the targets costs."""
        return cost_of(self.requirements[0].costs, self.targets)


Design = list[SharedExperiment]


def total_cost(design: Design) -> float:
    """Add up the experiments' costs."""
    return math.fsum(experiment.cost for experiment in design)


def combined(
    group: Sequence[Requirement], alone: Sequence[tuple[int, float]], limit: SearchLimit
) -> tuple[Design, float]:
    """Merge each district's own targets into one design, and their lower bounds into one."""
    targets, bounds = zip(*alone, strict=True)
    design = [SharedExperiment(own, (each,)) for own, each in zip(targets, group, strict=True)]
    forced = cost_of(group[0].costs, union(requirement.forced for requirement in group))
    return merged(design, limit), max(forced, *bounds)


def merged(experiments: Design, limit: SearchLimit) -> Design:
    """Merge each experiment, dearest first, into the earlier one where that saves most."""
    kept: Design = []
    for new in sorted(experiments, key=lambda experiment: -experiment.cost):
        tried = [] if limit.out_of_time else kept
        mergers = [(old, both) for old in tried if (both := _join(old, new))]
        savings = [old.cost + new.cost - both.cost for old, both in mergers]
        if max(savings, default=0) > 0:
            old, both = mergers[savings.index(max(savings))]
            kept[kept.index(old)] = both
        else:
            kept.append(new)
    for index, each in enumerate(kept):
        if each not in experiments:  # a merger can make its first part's targets needless
            kept[index] = replace(each, targets=pruned(each.requirements, each.targets))
    return kept


def _join(old: SharedExperiment, new: SharedExperiment) -> SharedExperiment | None:
    """Extend `old` to serve the districts of `new` as well, if their targets allow it."""
    requirements = old.requirements + new.requirements
    districts = union(requirement.district for requirement in requirements)
    targets = (old.targets | new.targets) & ~districts
    affected = requirements if old.targets & districts else new.requirements
    if not all(requirement.is_hit(targets) for requirement in affected):
        return None
    added = dearest_first(requirements[0].costs, targets & ~old.targets)
    return SharedExperiment(pruned(affected, targets, added), requirements)
