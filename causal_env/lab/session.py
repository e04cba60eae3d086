"""An episode from its first look to its score. Every front end to the lab is thin over this."""

import time
from typing import Any

from causal_env.agent import Choice, Result
from causal_env.errors import IllegalChoiceError
from causal_env.goals.claims import Claim
from causal_env.goals.goal import Columns, Submission
from causal_env.lab.bench import Bench
from causal_env.lab.episode_setup import Setup
from causal_env.lab.rows import Log, abandoned, blank_row, claim_columns, step_rows


class Session:
    """All the state of one episode: look at it, `buy` experiments, and `hand_in` an answer.

    Parameters
    ----------
    full_readout
        Show every variable in experiments, even if the scenario does not.
    keep_notebook
        Keep every result. Otherwise only the last is kept, as a full readout can take megabytes.

    Attributes
    ----------
    task
        What the player is told. With `setup.start`, `budget` and the results, it may all be shown.
    notebook, last_result
        What was bought and what it showed, in order, and the result of the last turn, if any.
    claim
        The last claim that was stated, at first the starting graph. None with a known diagram.
    turns
        How many steps count toward the limit.
    merit, outcome
        Once the answer is handed in, what it is worth, and the judged columns of the row.

    Examples
    --------
    >>> from causal_env import load_scenario, set_up
    >>> session = Session(set_up(load_scenario("line"), seed=0, episode=0))
    >>> session.buy({session.task.settable[0]: 1.0}).y.shape
    (1000,)
    >>> session.hand_in()
    >>> log = session.log("me")
    >>> log.episode["cost"], len(log.steps)
    (1.0, 2)
    """

    def __init__(
        self, setup: Setup, *, full_readout: bool = False, keep_notebook: bool = False
    ) -> None:
        self.setup, self.task = setup, setup.task
        self.notebook: tuple[Result, ...] = ()
        self.last_result: Result | None = None
        self.claim = None if setup.scenario.has_diagram else Claim(setup.start)
        self.turns = 0
        self.merit = 0.0
        self.outcome: Columns | None = None
        self._bench, self._keeps_notebook = Bench(setup, full_readout), keep_notebook
        self._claimed: dict[int, Columns] = {}  # by step, where a claim was stated
        self._began, self._seconds = time.perf_counter(), 0.0

    # Looking

    @property
    def budget(self) -> float:
        """What is left to spend."""
        return self._bench.budget

    @property
    def spent(self) -> float:
        """The cost so far."""
        return self._bench.spent

    @property
    def purchases(self) -> int:
        """How many experiments were bought."""
        return len(self._bench.experiments)

    @property
    def out_of_turns(self) -> bool:
        """Whether the step limit is reached, so that all that is left is to hand in."""
        return self.turns >= self.setup.max_steps

    @property
    def ended(self) -> bool:
        """Whether the answer was handed in."""
        return self.outcome is not None

    def in_stock(self, variable: int) -> bool:
        """Return whether replayed data has rows left for a variable. Other worlds always have."""
        return self.task.in_stock(variable, self._bench.bought[variable,])

    # Acting

    def buy(self, choice: Choice) -> Result:
        """Run an experiment. An illegal one raises `IllegalChoiceError`, and changes nothing."""
        self._check_open()
        if self.out_of_turns:
            raise IllegalChoiceError(f"all {self.turns} steps are used, so hand in an answer")
        self.last_result = result = self._bench.run(choice)
        self.turns += 1
        if self._keeps_notebook:
            self.notebook += (result,)
        return result

    def pass_turn(self) -> None:
        """Use up a step without buying anything."""
        self.turns += 1
        self.last_result = None

    def state_claim(self, claim: Claim | None) -> None:
        """Record a claim in the latest step. It stands until another is stated."""
        self._check_open()
        if claim and not self.setup.scenario.has_diagram:
            self.claim = claim.checked(self.setup.start.size)
            self._claimed[self.purchases] = claim_columns(self.setup, self.claim)

    def hand_in(self, claim: Claim | None = None, answer: Any = None) -> None:
        """End the episode, and judge the claim that stands and the goal's answer.

        A malformed claim or answer raises `IllegalChoiceError`, and leaves the episode open.
        """
        answer = self.setup.goal.checked(answer)
        self.state_claim(claim)
        self._seconds = time.perf_counter() - self._began
        bench, goal = self._bench, self.setup.goal
        submission = Submission(self.claim, answer, bench.experiments, bench.applied())
        with self.setup.own_work("scoring"):
            self.merit, columns = goal.judge(submission)
            edges = goal.tally(self.claim.graph).counts() if self.claim else {}
        score = self.merit - self.task.charge(self.spent)
        self.outcome = {**edges, **columns, "score": score, "cost": self.spent}

    # The record, which tells the truth

    def log(self, name: str, notes: object = None) -> Log:
        """Return the rows for the player with this name. Until `hand_in`, they say "abandoned"."""
        if self.outcome is None:
            row = abandoned(self.setup, name, self.spent)
            row["seconds"] = time.perf_counter() - self._began
        else:
            row = blank_row(self.setup, name, notes) | self.outcome
            row["seconds"] = self._seconds
        row["interventions"] = self.purchases
        claimed = self._claimed.get(0, {})
        if self.claim and not claimed:
            claimed = claim_columns(self.setup, Claim(self.setup.start))
        steps = step_rows(self.setup, self._bench.experiments)
        for number, step in enumerate(steps):
            claimed = self._claimed.get(number, claimed)
            step.update(claimed)
        return Log(row, steps)

    def _check_open(self) -> None:
        if self.ended:
            raise IllegalChoiceError("this episode has ended")
