"""A design in words, for a reader who has never heard of hedges."""

import math
from collections.abc import Mapping, Sequence

from causal_env.design.hedges.plan import Plan, ServedDistrict
from causal_env.graphs.diagram import Diagram
from causal_env.wording import count, prose_width, some, wrapped

_LISTED = 12


def explain(
    plan: Plan,
    diagram: Diagram,
    treatment: Sequence[str],
    outcome: Sequence[str],
    costs: Mapping[str, float] | None,
    latent: Sequence[str],
) -> str:
    """Say what was asked, what to run, and why."""
    causes, effects = ", ".join(treatment), ", ".join(outcome)
    size = (
        f"{count(len(diagram.nodes), 'measured variable')}, "
        f"{count(len(diagram.directed), 'arrow')}, "
        f"{count(len(diagram.bidirected), 'pair')} with a hidden confounder"
    )
    head = [
        _wrap(f"P({effects} | do({causes})): what setting {causes} does to {effects}", "Effect:  "),
        _wrap(size + (f"; latent: {some(latent, _LISTED)}" if latent else ""), "Diagram: "),
    ]
    if not plan.experiments:
        return "\n\n".join(
            ["\n".join(head), _wrap(_observation_is_enough(diagram, treatment, outcome))]
        )
    if costs is None:
        head.append(_wrap("1 for each variable; --costs gives your own", "Costs:   "))
        costs = dict.fromkeys(diagram.nodes, 1.0)
    summary = (
        "Observation alone does not identify this effect. Keep your observations, and run "
        f"{count(len(plan.experiments), 'experiment')}, at a total cost of {_number(plan.cost)}:"
    )
    steps = []
    for number, experiment in enumerate(plan.experiments, 1):
        priced = ", ".join(f"{name} (cost {_number(costs[name])})" for name in experiment)
        step = f"set {priced} together" if len(experiment) > 1 else f"set {priced}"
        steps.append(_wrap(step, f"  {number}. "))
    how = "Give what you set a random value in each sample, and measure all the other variables."
    direct_cost = math.fsum(costs[name] for name in treatment)
    parts = [
        "\n".join(head),
        _wrap(summary),
        "\n".join(steps),
        _wrap(how) + "\n" + _wrap(_optimality(plan, direct_cost)),
        *_reasons(plan),
    ]
    return "\n\n".join(parts)


def describe_design(plan: Plan) -> str:
    """Sum up a plan in one short line."""
    if not plan.experiments:
        return "Observation is enough"
    design = " + ".join(f"do({', '.join(experiment)})" for experiment in plan.experiments)
    if len(design) > 60:
        design = count(len(plan.experiments), "experiment")
    return f"{design}: cost {_number(plan.cost)}{'' if plan.optimal else ', not proven least'}"


def _observation_is_enough(
    diagram: Diagram, treatment: Sequence[str], outcome: Sequence[str]
) -> str:
    start = "No experiment is needed, so the cost is 0. "
    if not set(treatment).intersection(diagram.ancestors(outcome)):
        return (
            start + "No path of arrows leads from the treatment to the outcome: it has no effect."
        )
    despite = "Despite hidden confounders" if diagram.bidirected else "With no hidden confounder"
    return start + (
        f"{despite}, observing the diagram's variables identifies this effect. If some of them are "
        "not measured, name them with --latent."
    )


def _optimality(plan: Plan, direct_cost: float) -> str:
    claim = "No cheaper design exists."
    if not plan.optimal:
        searches = plan.method in ("exact", "hitting-set")
        fix = "A longer --time-limit" if searches else "--method exact"
        claim = (
            "This design works, but is not proven the cheapest: the least cost is between "
            f"{_number(plan.lower_bound)} and {_number(plan.cost)}. {fix} may close the gap."
        )
    if math.isclose(direct_cost, plan.cost) or math.isinf(direct_cost):
        return claim
    return f"{claim} Setting the whole treatment directly would cost {_number(direct_cost)}."


def _reasons(plan: Plan) -> list[str]:
    idea = (
        "The effect is pieced together from how the outcome, and the variables that lead to it, "
        "respond to their direct causes. Those that share hidden confounders are learned as one "
        "group, a district. What stands in the way is a hedge: a larger set, all of which leads "
        "into the district by arrows and is also tied to it by hidden confounders, so that cause "
        "cannot be told from confounding. Setting a variable of the hedge breaks it. A district "
        "needs one experiment that breaks all its hedges, and sets none of its own variables."
    )
    lines = [_wrap(_reason(part, plan), "  - ") for part in plan.districts if part.hedge]
    if free := [_braces(part.district) for part in plan.districts if not part.hedge]:
        lines.append(_wrap(f"No hedge, so observation is enough: {some(free, _LISTED)}.", "  - "))
    return ["Why\n" + _wrap(idea, "  "), "\n".join(lines)]


def _reason(part: ServedDistrict, plan: Plan) -> str:
    number = plan.experiments.index(part.experiment) + 1
    reason = (
        f"District {_braces(part.district)} has the hedge {_braces(part.hedge or ())}. "
        f"Experiment {number} breaks it, and any others."
    )
    if part.forced:
        reason += (
            f" Every design must set {some(part.forced, _LISTED)}: "
            f"{'each' if len(part.forced) > 1 else 'it'} is a direct cause of the district, and "
            "shares a hidden confounder with it."
        )
    return reason


def _braces(names: Sequence[str]) -> str:
    return "{" + some(names, _LISTED) + "}"


def _number(value: float) -> str:
    return f"{value:.12g}"


def _wrap(text: str, label: str = "") -> str:
    return wrapped(text, prose_width(), label)
