"""An agent around any function from a prompt to a reply."""

from collections.abc import Callable

import numpy as np

from causal_env.agent import Experiment, Result, Task
from causal_env.errors import IllegalChoiceError, InputError, one_of, whole_number
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.inference import Inference
from causal_env.inference.inferring_agent import INFERENCES, InferringAgent
from causal_env.text import prompts
from causal_env.text.choices import check_pairs, lab_value
from causal_env.text.replies import Reply


class _Passive(Inference):
    """Predicts experiments, but leaves the claim alone."""

    def update(self, result: Result) -> None:
        pass

    def learn(self, x: int, result: Result) -> None:
        pass


_INFERENCES = INFERENCES | {"responder": _Passive}


class TextAgent(InferringAgent):
    """Asks a responder, in words, what to do next.

    Parameters
    ----------
    respond
        Takes a prompt and returns the reply. What it raises fails the episode, so that an outage
        is never scored as a decision to stop.
    inference
        Who keeps the claim: ``"belief"``, ``"aci"``, or the ``"responder"`` itself.
    retries
        How often an unreadable or illegal reply is asked for again, before the agent stops.

    Notes
    -----
    Letter case, Markdown, code fences, a ``<think>`` block and prose on other lines are all fine in
    a reply, as are ``set X3 to 2`` and ``do(X3 = 2)``. ``SET X3`` alone takes the value that ACI
    would, and a value within 1% of the range's width past its end counts as that end. Where the
    responder keeps the claim, each result comes with the mean that each reading predicted.

    Examples
    --------
    >>> from causal_env import load_scenario, play, set_up
    >>> setup = set_up(load_scenario("line"), seed=0, episode=0)
    >>> log = play(setup, TextAgent(lambda prompt: "Answer: STOP"), "miser")
    >>> log.episode["notes"].splitlines()[-2:]
    ['=== reply ===', 'Answer: STOP']
    """

    goals = frozenset({"orient"})

    repeatable = False
    reads_notebook = True

    def __init__(
        self, respond: Callable[[str], str], inference: str = "belief", retries: int = 2
    ) -> None:
        super().__init__()
        if not callable(respond):
            raise InputError(
                f"respond: give a function from a prompt to a reply, not {respond!r:.60}; for a "
                "tournament file, subclass TextAgent in a Python file"
            )
        self.respond, self.retries = respond, whole_number("retries", retries, 0)
        self.inference_type = _INFERENCES[one_of("inference", str(inference), _INFERENCES)]
        self._orients = inference == "responder"

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        self.notebook = ()
        self._transcript: list[str] = []

    def prompt(self, budget: float) -> str:
        """Describe the whole episode so far. Override this to change or add to the wording."""
        introduction = prompts.describe_task(self.task, self.inference.start)
        claim = prompts.describe_claim(self.task, self.graph, self.edge_probabilities())
        results = [self._describe(result) for result in self.notebook]
        question = prompts.question(budget, results, self.task.max_targets, self._orients)
        return f"{introduction}\n\n{claim}\n\n{question}"

    def choose(self, budget: float) -> Experiment | None:
        if not self._orients and not self.task.affordable(range(self.graph.size), budget):
            self._log("stopped", "No variable is within the budget.")
            return None
        prompt, complaint = self.prompt(budget), ""
        for _ in range(1 + self.retries):
            text = self._ask(prompt + complaint)
            try:
                return self._carry_out(Reply(text, self.task.names), budget)
            except IllegalChoiceError as error:
                self._log("refused", error.problem)
                complaint = (
                    f"\n\nYour last reply ended with {text[-200:]!r}. None of it was carried out, "
                    f"because: {error.problem}\nReply again."
                )
        self._log("stopped", f"No usable reply in {1 + self.retries} tries.")
        return None

    def update(self, result: Result) -> None:
        super().update(result)
        if result not in self.notebook:  # it comes from outside a session, as in `advise`
            self.notebook = (*self.notebook, result)

    def notes(self) -> str:
        """Return the transcript."""
        return "\n\n".join(self._transcript)

    def _describe(self, result: Result) -> str:
        text = prompts.describe_result(self.task, result)
        if self._orients:
            text += prompts.describe_predictions(self.inference, self.inference.start, result)
        if self.inference.unused and len(result.do) > 1:
            text += " The claim cannot use an experiment with several variables."
        return text

    def _log(self, heading: str, text: str) -> None:
        # Half of a surrogate pair, as a cut-off reply can hold, could not be stored.
        self._transcript.append(f"=== {heading} ===\n{text}".encode(errors="replace").decode())

    def _ask(self, prompt: str) -> str:
        self._log("prompt", prompt)
        text = self.respond(prompt)
        if not isinstance(text, str | None):
            raise TypeError(f"the responder must return the reply's text, not {text!r:.60}")
        self._log("reply", text or "")
        return text or ""

    def _carry_out(self, reply: Reply, budget: float) -> Experiment | None:
        """Check the whole reply, and only then change the claim."""
        assignments = reply.assignments()
        arrows = reply.arrows() if self._orients else []
        do = {x: lab_value(self.task, x, value) for x, value in assignments}
        if len(do) < len(assignments):
            raise IllegalChoiceError("it sets a variable twice")
        bought: dict[tuple[int, ...], int] = {(x,): times for x, times in self.bought.items()}
        experiment = Experiment(do).checked(self.task, budget, bought) if do else None
        check_pairs(self.task, self.graph, arrows)
        for cause, effect in arrows:
            self.graph.add(cause, effect)
        return experiment
