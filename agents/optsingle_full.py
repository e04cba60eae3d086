"""Hauser and Bühlmann's (2014) rule in its own setting, where every variable is seen."""

from causal_env.agents.optsingle import OptSingle
from causal_env.inference.change_tests import NeighboursChanged


class OptSingleFull(OptSingle):
    """Reference: chooses as `optsingle` does, but sees every variable."""

    needs = frozenset({"full-readout"})
    inference_type = NeighboursChanged
