"""Sets of nodes as integers: node ``v`` is a member when bit ``v`` is set.

So ``mask >> v & 1`` tests a member, ``a & ~b`` is a difference, ``mask ^ 1 << v`` drops a member,
and -1 holds every node.
"""

from collections.abc import Iterable, Sequence

import numpy as np

# Unpacking is the innermost loop of an episode, so the lowest four bytes are looked up.
_BYTE_0, _BYTE_1, _BYTE_2, _BYTE_3 = (
    [[first + bit for bit in range(8) if byte >> bit & 1] for byte in range(256)]
    for first in (0, 8, 16, 24)
)


def mask_of(nodes: Iterable[int]) -> int:
    """Pack nodes into a mask."""
    mask = 0
    for node in nodes:
        mask |= 1 << int(node)
    return mask


def members(mask: int) -> list[int]:
    """Unpack a mask, in increasing order.

    Examples
    --------
    >>> members(mask_of([5, 0, 2]))
    [0, 2, 5]
    """
    if mask < 1 << 32:
        return (
            _BYTE_0[mask & 255]
            + _BYTE_1[mask >> 8 & 255]
            + _BYTE_2[mask >> 16 & 255]
            + _BYTE_3[mask >> 24]
        )
    nodes: list[int] = []
    if mask.bit_count() > 30:  # each step below copies the whole mask
        packed = np.frombuffer(mask.to_bytes(mask.bit_length() // 8 + 1, "little"), np.uint8)
        nodes = np.unpackbits(packed, bitorder="little").view(bool).nonzero()[0].tolist()
        return nodes
    while mask:
        nodes.append(mask.bit_length() - 1)
        mask ^= 1 << nodes[-1]
    return nodes[::-1]


def lowest(nodes: int) -> int:
    """Return the mask of the first member alone."""
    return nodes & -nodes


def first_nodes(count: int) -> int:
    """Return the mask of the nodes from 0 to ``count - 1``."""
    return (1 << count) - 1


def union(masks: Iterable[int]) -> int:
    """Join sets."""
    joined = 0
    for mask in masks:
        joined |= mask
    return joined


def neighbours_of(nodes: int, neighbours: Sequence[int]) -> int:
    """Return all that is one step from `nodes`, outside them."""
    return union(map(neighbours.__getitem__, members(nodes))) & ~nodes


def reach(start: int, neighbours: Sequence[int], within: int = -1) -> int:
    """Return `start` and all that can be reached from it by steps that land in `within`."""
    frontier, unseen = start, within & ~start
    # Stopping once everything is found makes a dense graph cost a few steps, whatever its size.
    while frontier and unseen:
        node = frontier.bit_length() - 1
        found = neighbours[node] & unseen
        unseen ^= found
        frontier ^= found | 1 << node
    return start | (within & ~unseen)


def components(nodes: int, neighbours: Sequence[int]) -> list[int]:
    """Split `nodes` into its connected components."""
    parts = []
    while nodes:
        parts.append(reach(lowest(nodes), neighbours, nodes))
        nodes ^= parts[-1]
    return parts
