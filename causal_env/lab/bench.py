"""Where a session's experiments are checked, paid for and run."""

from collections import Counter
from collections.abc import Iterator, Mapping

from causal_env.agent import Choice, Experiment, Result
from causal_env.arrays import Floats, frozen
from causal_env.lab.episode_setup import Setup
from causal_env.worlds.world import Request

Values = Mapping[int, Floats]


class Bench:
    """One play of one world.

    Attributes
    ----------
    spent
        The cost so far.
    experiments
        What was bought, in order.
    bought
        How often each set of targets was bought.
    """

    def __init__(self, setup: Setup, full_readout: bool = False) -> None:
        self.setup = setup
        self.spent = 0.0
        self.experiments: list[Experiment] = []
        self.bought: Counter[tuple[int, ...]] = Counter()
        self._full = full_readout or setup.scenario.lab.readout == "all"

    @property
    def budget(self) -> float:
        """What is left to spend, rounded up a little so that 0.1 and 0.2 fit into 0.3."""
        left = self.setup.budget - self.spent
        return max(left, float(f"{left:.12g}"), 0.0)

    def run(self, choice: Choice) -> Result:
        """Pay for an experiment and return its samples, or raise `IllegalChoiceError`."""
        setup, task = self.setup, self.setup.task
        experiment = Experiment.of(choice).checked(task, self.budget, self.bought)
        targets, count = experiment.targets, experiment.sample_count(task)
        repeat = self.bought[targets]
        rng = setup.stream("experiment", list(targets), repeat)
        assigned, reached = self._values(experiment, repeat)
        request = Request(reached, task.response, count, rng, self._full, task.exact, repeat)
        with setup.own_work("running an experiment"):
            samples = setup.world.model.intervene(request)
        if flaws := setup.imperfections:
            samples = flaws.measured(samples, lambda use: setup.stream(use, list(targets), repeat))
            if task.values_known:  # agents see what they asked for, and not the weaker dose
                samples = samples._replace(assigned=assigned)
        self.experiments.append(experiment)
        self.bought[targets] += 1
        self.spent += experiment.price(task)
        return Result(
            dict(experiment.do),
            frozen(samples.y),
            {v: frozen(values) for v, values in samples.assigned.items()},
            None if samples.data is None else frozen(samples.data),
        )

    def applied(self) -> Iterator[Values]:
        """Work out again the values that the targets took, so that a long play need keep none."""
        repeats: Counter[tuple[int, ...]] = Counter()
        for experiment in self.experiments:
            yield self._values(experiment, repeats[experiment.targets])[1]
            repeats[experiment.targets] += 1

    def _values(self, experiment: Experiment, repeat: int) -> tuple[Values, Values]:
        """Return each sample's values: as they were asked for, and as the targets took them."""
        setup, flaws = self.setup, self.setup.imperfections
        assigned = experiment.assign(setup.task, lambda v: setup.stream("values", v, repeat))
        return assigned, flaws.reached(assigned) if flaws else assigned
