"""The tools. A class's docstring is what the model reads, and its fields are the arguments."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import ConfigDict, Field, StrictFloat, WithJsonSchema

from causal_env.agent import Experiment, Treatment
from causal_env.errors import IllegalChoiceError
from causal_env.goals.claims import Claim
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.settings import Settings
from causal_env.text import prompts
from causal_env.text.choices import check_pairs, lab_value
from causal_env.tools.visit import Answer, Visit

_MOST_CORRELATED = 40
_MOST_CELLS = 950
_MOST_OFFERS = 10

# Many models' APIs refuse the schema of a tuple, so these are shown as plain arrays.
_NAMES = {"type": "array", "items": {"type": "string"}}
_MIXED = {"type": "array", "items": {"anyOf": [{"type": "string"}, {"type": "number"}]}}
Pair = Annotated[tuple[str, str], WithJsonSchema(_NAMES)]
Chance = Annotated[tuple[str, str, Annotated[float, Field(ge=0, le=1)]], WithJsonSchema(_MIXED)]

Variables = Annotated[list[str] | None, Field(description="Only these variables; by default all.")]
Source = Annotated[
    Annotated[int, Field(ge=1)] | None,
    Field(description="An earlier experiment's number, to read it instead of the observations."),
]


class Tool(Settings):
    """A call's arguments."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    def reply(self, visit: Visit) -> Answer:
        """Carry out the call. The parts that matter most come first, as not all may fit."""
        raise NotImplementedError


class StartTool(Tool):
    """Begin an episode in a new world, and read its goal, rules and variables.

    Call this first. An earlier episode that you have not submitted then counts as a failure.
    """

    def reply(self, visit: Visit) -> Answer:
        task, everything = visit.task, visit.positions(None)
        rules = [
            prompts.describe_start(task),
            *prompts.describe_rules(task),
            f"You may ask for {task.fewest_samples} to {task.samples} samples. An experiment costs "
            f"the sum of its variables' costs, plus {prompts.number(task.sample_cost)} a sample.",
            "A variable whose cost is null cannot be set. A budget of null is unlimited.",
            f"You may buy up to {visit.setup.max_steps} experiments. Every other call is free, "
            "and so is one that is refused. Finish with `submit`: an episode without it fails.",
        ]
        told = {
            "episode": visit.handle,
            "goal": task.goal,
            "response": task.names[task.response],
            "budget": visit.budget,
            "score": prompts.describe_goal(task),
            "rules": " ".join(rules),
        }
        if task.query:
            told["treatments"] = [task.names[v] for v in task.query.treatment]
        told["variables"] = [visit.variable(v) for v in everything]
        return told | {"graph": visit.graph(everything)}


class InEpisode(Tool):
    """A call within an episode."""

    episode: str
    """The `episode` that `start` returned."""


class ObservationsTool(InEpisode):
    """Read means, sds and correlations, or a page of rows, of the observations or an experiment."""

    variables: Variables = None
    offset: int = Field(0, ge=0)
    """How many rows to skip."""
    rows: int = Field(0, ge=0)
    """How many rows to return instead of a summary. If fewer fit, go on from `next_offset`."""
    experiment: Source = None

    def reply(self, visit: Visit) -> Answer:
        table = visit.table(self.experiment, self.variables)
        told: Answer = {"count": len(table), "variables": list(table)}
        if self.rows or self.offset:
            fitting = max(1, _MOST_CELLS // len(table.columns))
            end = self.offset + min(self.rows or fitting, fitting)
            told["next_offset"] = end if end < len(table) else None
            return told | {"rows": table.to_numpy()[self.offset : end].tolist()}
        told.update(means=table.mean().to_dict(), sds=table.std().to_dict())
        if len(table.columns) > _MOST_CORRELATED:
            return told | {"note": f"For correlations, give up to {_MOST_CORRELATED} `variables`."}
        return told | {"correlations": table.corr().round(4).to_numpy().tolist()}


class RegressTool(InEpisode):
    """Fit a variable to some others by least squares, with an intercept and standard errors."""

    response: str
    """The variable to explain, which may be any."""
    on: list[str] = Field(min_length=1)
    """The variables to explain it by. States count as their numbers."""
    experiment: Source = None

    def reply(self, visit: Visit) -> Answer:
        if self.response in self.on:
            raise IllegalChoiceError("the response cannot explain itself; leave it out of `on`")
        table = visit.table(self.experiment, [*self.on, self.response])
        causes, y = table.iloc[:, :-1], table[self.response].to_numpy()
        spare_rows = len(y) - len(causes.columns) - 1
        standard = ((causes - causes.mean()) / causes.std()).to_numpy()
        varied = spare_rows > 0 and (causes.nunique() > 1).all()
        if not varied or np.linalg.matrix_rank(standard) < len(causes.columns):
            raise IllegalChoiceError(
                f"these {len(y)} rows do not determine the slopes; leave out of `on` any variable "
                "that is constant here or follows from the others"
            )
        inverse = np.linalg.pinv(standard)
        fit = inverse @ (y - y.mean())
        noise = np.linalg.norm(y - y.mean() - standard @ fit) / np.sqrt(spare_rows)
        slopes = fit / causes.std()
        errors = noise * np.linalg.norm(inverse, axis=1) / causes.std()
        return {
            "count": len(y),
            "intercept": y.mean() - slopes @ causes.mean(),
            "residual_sd": noise,
            "slopes": slopes.to_dict(),
            "standard_errors": errors.to_dict(),
        }


class ExperimentTool(InEpisode):
    """Pay to set variables, and read what the response did.

    `observations` and `regress` can then read the samples of all that was measured.
    """

    do: dict[str, StrictFloat | str] = Field(min_length=1)
    """The values by name, as in {"X3": 1.5}. With "both ends", the samples take each end of the
    range, or each state, in turn. With "random", each draws an allowed value."""
    samples: int | None = None
    """How many samples to take; by default the most."""

    def reply(self, visit: Visit) -> Answer:
        before = visit.spent
        visit.buy(Experiment(_treatment(visit, self.do), self.samples))
        told = visit.summary(visit.purchases)
        return told | {"cost": visit.spent - before, "budget": visit.budget}


class StatusTool(InEpisode):
    """Read the budget, what was bought and what it showed, the starting graph and the costs."""

    variables: Variables = None

    def reply(self, visit: Visit) -> Answer:
        wanted = visit.positions(self.variables)
        bought = [n for n, one in enumerate(visit.notebook, 1) if set(one.do).intersection(wanted)]
        return {
            "budget": visit.budget,
            "spent": visit.spent,
            "experiments_left": visit.setup.max_steps - visit.turns,
            "experiments": [visit.summary(number) for number in bought],
            "graph": visit.graph(wanted),
            "variables": [visit.variable(v) for v in wanted],
        }


class BeliefTool(InEpisode):
    """Ask a Bayesian model of all your data for its view.

    It gives each variable's effect on the response with a 95% interval, and [cause, effect,
    probability] for the edges in question, where that is 1% or more. Where causes may be hidden,
    `confounded` likewise lists the pairs that may share one. It offers experiments by their
    `worth`: nats about the graph or, for the goal optimize, the gain to expect in the response.
    """

    variables: Variables = None

    def reply(self, visit: Visit) -> Answer:
        task, belief, wanted = visit.task, visit.belief(), set(visit.positions(self.variables))
        names = task.names

        def likely(chances: Mapping[Edge, float]) -> list[tuple[str, str, float]]:
            return [
                (names[a], names[b], round(p, 3))
                for (a, b), p in sorted(chances.items())
                if p >= 0.01 and wanted.intersection((a, b))
            ]

        if task.goal == "optimize":
            worths = [(trial.experiment, trial.value) for trial in belief.trials(visit.budget)]
        else:
            worths = [(one.experiment, one.information) for one in belief.offers(visit.budget)]
        offers = [
            {
                "do": visit.settings(experiment.do),
                "samples": experiment.sample_count(task),
                "cost": experiment.price(task),
                "worth": worth,
            }
            for experiment, worth in sorted(worths, key=lambda pair: -pair[1])
            if wanted.intersection(experiment.do)
        ]
        told: Answer = {
            "offers": offers[:_MOST_OFFERS],
            "effects": {
                names[v]: {"slope": effect.expected, "low": effect.low, "high": effect.high}
                for v, effect in belief.effects().items()
                if v in wanted
            },
            "edge_probabilities": likely(belief.edge_probabilities()),
        }
        if task.may_be_confounded:
            told["confounded"] = likely(belief.confounding_probabilities())
        if task.goal == "optimize":
            told["best_intervention"] = visit.settings(belief.recommend() or {})
        return told


class SubmitTool(InEpisode):
    """Hand in the answer that the goal asks for, and end the episode. No score comes back."""

    arrows: list[Pair] | None = None
    """Your claim, as [cause, effect] pairs. A starting graph that is sure to be right keeps its
    other edges. One that may be wrong is replaced by `arrows` and `undirected`, so list all."""
    undirected: list[Pair] | None = None
    """Pairs that you claim are joined, without saying which way."""
    probabilities: list[Chance] | None = None
    """Any [cause, effect, probability] triples. They are recorded, and do not alter the score."""
    estimate: dict[str, float] | None = None
    """For the goals estimate and identify: the slope of each of the `treatments`, by name."""
    recommend: dict[str, float] | None = None
    """For the goal optimize: the values to set, by name. Give {} to leave things alone."""

    def reply(self, visit: Visit) -> Answer:
        visit.hand_in(self._claim(visit), self._answer(visit))
        return {"received": True}

    def _claim(self, visit: Visit) -> Claim | None:
        task, graph = visit.task, visit.setup.start.copy()
        if task.diagram:
            if self.arrows or self.undirected or self.probabilities:
                raise IllegalChoiceError("the diagram is known; leave out edges and probabilities")
            return None
        if task.learned and (self.arrows, self.undirected) != (None, None):
            graph = PartialDAG.from_edges(graph.size)
        arrows = [_edge(visit, a, b) for a, b in self.arrows or ()]
        undirected = [_edge(visit, a, b) for a, b in self.undirected or ()]
        check_pairs(task, graph, arrows + undirected)
        for edge in arrows + undirected:
            graph.add(*edge, directed=edge not in undirected)
        return Claim(graph, {_edge(visit, a, b): p for a, b, p in self.probabilities or ()})

    def _answer(self, visit: Visit) -> Any:
        task = visit.task
        asked = {"estimate": bool(task.query), "recommend": task.goal == "optimize"}
        for argument, is_asked in asked.items():
            given = getattr(self, argument)
            if given and not is_asked:
                raise IllegalChoiceError(f"this goal takes no `{argument}`; leave it out")
            if is_asked and given is None:
                raise IllegalChoiceError(f"this goal needs `{argument}`; give it, or {{}} for none")
        if self.recommend:
            return Experiment(_treatment(visit, self.recommend)).checked(task).do
        if self.estimate and task.query:
            slopes = {visit.position(name): slope for name, slope in self.estimate.items()}
            if odd := slopes.keys() ^ set(task.query.treatment):
                raise IllegalChoiceError(
                    "give a slope for each of the `treatments`, and for no other variable; "
                    f"check {task.names[min(odd)]}"
                )
            return [slopes[v] for v in task.query.treatment]
        return None


def _edge(visit: Visit, cause: str, effect: str) -> Edge:
    return visit.position(cause), visit.position(effect)


def _treatment(visit: Visit, do: Mapping[str, float | str]) -> Treatment:
    given = {visit.position(name): value for name, value in do.items()}
    return {v: lab_value(visit.task, v, value) for v, value in given.items()}


def tools(assisted: bool) -> dict[str, type[Tool]]:
    """Return the tools by name. Only an assisted model has the belief."""
    table: dict[str, type[Tool]] = {
        "start": StartTool,
        "observations": ObservationsTool,
        "regress": RegressTool,
        "experiment": ExperimentTool,
        "status": StatusTool,
        "belief": BeliefTool,
        "submit": SubmitTool,
    }
    return {name: tool for name, tool in table.items() if assisted or name != "belief"}
