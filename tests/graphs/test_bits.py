import numpy as np
import pytest

from causal_env.graphs.bits import mask_of, members


@pytest.mark.parametrize("size", [8, 32, 33, 64, 2000])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 1])
def test_members_undoes_mask_of(size, share):
    nodes = np.flatnonzero(np.random.default_rng(size).random(size) < share).tolist()
    assert members(mask_of(nodes)) == nodes
