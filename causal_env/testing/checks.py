"""The checks. Each judges an agent by its behaviour alone."""

from contextlib import suppress

from causal_env.testing import routines
from causal_env.testing.agent_under_test import AgentUnderTest, Exercise
from causal_env.testing.faults import FaultError

_RESET_IT = (
    "Set everything that an episode changes in reset(), after super().reset(...), and keep none of "
    "it in the class or module."
)
_IN_ORDER = Exercise("To debug it, add breakpoint() and run causal-env play SCENARIO --agent SPEC.")
_AGAIN = _IN_ORDER._replace(in_a_new_process=True)
_BACKWARDS = Exercise(_RESET_IT, _IN_ORDER.episodes[::-1], in_a_new_process=True)
_REUSED = Exercise(f"This instance had played before. {_RESET_IT}", one_instance=True)


def _legal_choices(agent: AgentUnderTest) -> None:
    agent.play(_IN_ORDER)
    fix = "Allow for costs of 0 and of inf, and for having nothing to buy."
    agent.play(Exercise(fix, range(4), awkward=True))


def _own_random_stream(agent: AgentUnderTest) -> None:
    # A library may draw as it is imported, so an episode counts only if it draws again.
    drew = tuple(n for n, episode in agent.play(_IN_ORDER).items() if episode.drew)
    if drew and any(episode.drew for episode in agent.play(Exercise(_RESET_IT, drew)).values()):
        problem = (
            "The agent uses the global random state of random or numpy.random, which it shares "
            "with all other code."
        )
        fix = "Draw from self.rng, as in self.rng.choice(candidates), and pass it on to libraries."
        raise FaultError("global", problem, fix)


def _repeatability(agent: AgentUnderTest) -> None:
    with suppress(FaultError):  # the next check needs this exercise anyway, and reports its faults
        if not _differing(agent, _BACKWARDS):
            return
    if episodes := _differing(agent, _AGAIN):
        problem = f"Episode {episodes[0]}, played twice, went differently."
        fix = "Draw from self.rng. Use no unseeded generator, clock or file that changes."
        raise FaultError("unrepeatable", problem, fix)


def _no_state_between_episodes(agent: AgentUnderTest) -> None:
    for exercise, change in [
        (_BACKWARDS, "new instances played the episodes in the opposite order"),
        (_REUSED, "one instance played all the episodes"),
    ]:
        if episodes := _differing(agent, exercise):
            _repeatability(agent)  # an agent that never repeats itself proves nothing here
            problem = f"Episode {episodes[0]} went differently when {change}."
            raise FaultError("state", problem, _RESET_IT)


def _differing(agent: AgentUnderTest, exercise: Exercise) -> list[int]:
    """List the episodes that go otherwise than when they were first played."""
    first, again = agent.play(_IN_ORDER), agent.play(exercise)
    return [n for n in first if first[n].steps_and_score != again[n].steps_and_score]


def _budget(agent: AgentUnderTest) -> None:
    fix = "Return None when nothing is within the budget."
    agent.play(Exercise(fix, routine=routines.on_a_tight_budget))


def _stopping(agent: AgentUnderTest) -> None:
    agent.play(Exercise(routines.HOW_TO_STOP, range(3), routines.until_it_stops))


def _others_experiments(agent: AgentUnderTest) -> None:
    fix = (
        "In update(), read what was done from result.do and result.assigned. It may come before "
        "any choose(), repeat or set any variable, and have RANDOMIZE as its value."
    )
    agent.play(Exercise(fix, range(4), routines.overruled))


CHECKS = {
    "legal": ("makes legal choices", _legal_choices),
    "budget": ("keeps to the budget", _budget),
    "stops": ("stops", _stopping),
    "random": ("leaves the global random state alone", _own_random_stream),
    "repeatable": ("is repeatable", _repeatability),
    "state": ("keeps no state between episodes", _no_state_between_episodes),
    "overruled": ("accepts experiments that it did not choose", _others_experiments),
}
"""By name: what a sound agent does, and the function that raises `FaultError` if it does not."""
