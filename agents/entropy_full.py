"""He and Geng's (2008) rule in its own setting, where every variable is seen."""

from causal_env.agents.entropy import Entropy
from causal_env.inference.change_tests import NeighboursChanged


class EntropyFull(Entropy):
    """Reference: chooses as `entropy` does, but sees every variable."""

    needs = frozenset({"full-readout"})
    inference_type = NeighboursChanged
