"""Agents with one fault each. A comment marks the line that the checker should name, if any."""

import ctypes
import random
import time
from random import shuffle

import numpy as np

from causal_env import Agent, InferringAgent

EPISODES = []


class Sound(InferringAgent):
    def choose(self, budget):
        return self.experiment(self.pick(self.untried(self.relevant_variables(), budget)))

    def pick(self, candidates):
        return self.any_of(candidates)


class UsesRandom(Sound):
    def pick(self, candidates):
        candidates = list(candidates)
        shuffle(candidates)
        return next(iter(candidates), None)


class UsesNumpyRandom(Sound):
    def pick(self, candidates):
        return np.random.choice(candidates) if candidates else None  # noqa: NPY002


class SeedsTheGlobalState(Sound):
    def __init__(self):
        super().__init__()
        random.seed(1234)


class Unseeded(Sound):
    def pick(self, candidates):
        rng = np.random.default_rng()
        return rng.choice(candidates) if candidates else None


class RemembersOnInstance(Sound):
    def __init__(self):
        super().__init__()
        self.tried = set()

    def pick(self, candidates):
        x = min(set(candidates) - self.tried, default=None)
        self.tried.add(x)
        return x


class RemembersOnClass(Sound):
    favourite = None

    def pick(self, candidates):
        if type(self).favourite is None:
            type(self).favourite = int(self.task.response)
        return min(candidates, key=lambda x: abs(x - self.favourite), default=None)


class RemembersInModule(Sound):
    def reset(self, task, graph, rng):
        super().reset(task, graph, rng)
        EPISODES.append(1)

    def pick(self, candidates):
        return candidates[len(EPISODES) % len(candidates)] if candidates else None


class Overspends(Sound):
    def choose(self, budget):
        candidates = self.untried(self.relevant_variables(), np.inf)
        return self.experiment(self.pick(candidates))


class NeverStops(Agent):
    def choose(self, budget):
        for x in self.task.affordable(range(self.graph.size), budget):
            return {x: self.task.values[x].high}


class SetsTheResponse(Agent):
    def choose(self, budget):
        return {self.task.response: 0.0}


class Raises(Agent):
    def choose(self, budget):
        return {}["oops"]  # Raises


class ForgetsSuper(Agent):
    def reset(self, task, graph, rng):
        self.count = 0

    def choose(self, budget):
        return None


class WritesToData(Agent):
    def choose(self, budget):
        self.task.data[0] = 0  # WritesToData


class ExpectsItsOwnChoice(Sound):
    def pick(self, candidates):
        self.asked = super().pick(candidates)
        return self.asked

    def update(self, result):
        assert self.asked in result.do  # ExpectsItsOwnChoice
        super().update(result)


class ForgetsItsNeeds(Sound):
    def update(self, result):
        result.data.mean()  # ForgetsItsNeeds


class BadEstimate(Agent):
    needs = frozenset({"diagram"})

    def choose(self, budget):
        return None

    def estimate(self):
        return "large"


class Hangs(Agent):
    def choose(self, budget):
        time.sleep(600)  # Hangs


class Crashes(Agent):
    def choose(self, budget):
        ctypes.string_at(0)  # Crashes


class HarmlessHabits(Sound):
    """Counts, caches and prints, none of which changes what it does."""

    calls = 0

    def reset(self, task, graph, rng):
        super().reset(task, graph, rng)
        self.rng = np.random.default_rng(rng.integers(2**32))

    def pick(self, candidates):
        HarmlessHabits.calls += 1
        print("picking")
        return super().pick(candidates)


class ReadsEverything(Sound):
    needs = frozenset({"full-readout"})

    def update(self, result):
        assert result.data.shape[1] == self.graph.size
        super().update(result)
