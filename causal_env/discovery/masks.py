"""DAGs as compiled loops hold them: for each variable, its parents as bits in 64-bit words."""

from typing import Any, cast

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from causal_env.arrays import Bools
from causal_env.discovery.compiling import inlined, internal

Masks = NDArray[np.uint64]
Ints = NDArray[np.int64]

ZERO = cast(int, np.int64(0))
"""Use it for a literal 0, which would have numba compile a function that gets it once more."""
_ONE = np.uint64(1)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def packed(members: Bools) -> Masks:
    """Pack the last axis into words."""
    *outer, size = members.shape
    octets = np.zeros((*outer, 8 * ((size + 63) // 64)), np.uint8)
    octets[..., : (size + 7) // 8] = np.packbits(members, axis=-1, bitorder="little")
    return octets.view(np.uint64)


def unpacked(masks: Masks, size: int) -> Bools:
    """Undo `packed`."""
    return np.unpackbits(masks.view(np.uint8), axis=-1, count=size, bitorder="little").view(bool)


@intrinsic
def lowest_member(typing: Any, word: Any) -> Any:
    """Return the place of a word's lowest bit, which is one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), generate


@inlined
def holds(masks: Masks, row: int, v: int) -> bool:
    """Return whether v is a member of one of the masks."""
    return bool(masks[row, v >> 6] >> np.uint64(v & 63) & _ONE)


@inlined
def toggle(masks: Masks, row: int, v: int) -> None:
    """Add v, or remove it."""
    masks[row, v >> 6] ^= _ONE << np.uint64(v & 63)


@inlined
def put(masks: Masks, row: int, v: int, member: bool) -> None:
    """Make v a member, or not."""
    if holds(masks, row, v) != member:
        toggle(masks, row, v)


@inlined
def is_empty(masks: Masks, row: int) -> bool:
    """Return whether a mask has no member."""
    union = np.uint64(0)
    for word in range(masks.shape[1]):
        union |= masks[row, word]
    return not union


@inlined
def clear(masks: Masks, row: int) -> None:
    """Remove every member."""
    for word in range(masks.shape[1]):
        masks[row, word] = 0


@inlined
def assign(masks: Masks, row: int, sources: Masks, source: int) -> None:
    """Copy a mask."""
    for word in range(masks.shape[1]):
        masks[row, word] = sources[source, word]


@inlined
def list_members(masks: Masks, row: int, members: Ints) -> int:
    """Write the members in increasing order, and count them."""
    count = 0
    for word in range(masks.shape[1]):
        bits = masks[row, word]
        while bits:
            members[count] = 64 * word + lowest_member(bits)
            count += 1
            bits &= bits - _ONE
    return count


@internal
def add_ancestors(dag: Masks, v: int, found: Masks, order: Ints, count: int) -> int:
    """Add v and its ancestors to the first mask of `found`, and to the `count` variables in order.

    Causes come before their effects. Returns the new count.
    """
    if holds(found, ZERO, v):
        return count
    # The path being followed grows down from the end of `order`, and never meets its start.
    words, top = dag.shape[1], len(order) - 1
    order[top] = v
    while top < len(order):
        last, word = order[top], 0
        while word < words and not dag[last, word] & ~found[0, word]:
            word += 1
        if word < words:
            top -= 1
            order[top] = 64 * word + lowest_member(dag[last, word] & ~found[0, word])
        else:
            toggle(found, ZERO, last)
            order[count] = last
            count, top = count + 1, top + 1
    return count


@inlined
def scrambled(number: Any) -> Any:
    """Mix a word's bits, as the generator SplitMix64 does."""
    number = (number ^ number >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    number = (number ^ number >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return number ^ number >> np.uint64(31)


@inlined
def family_key(dag: Masks, v: int) -> Any:
    """Hash a variable with its parents."""
    key = np.uint64(v + 1) * _GOLDEN_RATIO
    for word in range(dag.shape[1]):
        key = scrambled(key ^ dag[v, word])
    return key


@inlined
def uniform(state: Masks) -> float:
    """Draw from 0 to 1, and advance the one word of a generator's state."""
    state[0] += _GOLDEN_RATIO
    return float(np.int64(scrambled(state[0]) >> np.uint64(11))) * 2.0**-53
