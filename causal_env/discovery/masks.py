"""DAGs as compiled loops hold them: for each variable, its parents as bits in 64-bit words."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from causal_env.discovery.compiling import compiled, inlined, internal

Masks = NDArray[np.uint64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_ONE = np.uint64(1)


def packed(members: Bools) -> Masks:
    """Pack the last axis into words."""
    padding = [(0, 0)] * (members.ndim - 1) + [(0, -members.shape[-1] % 64)]
    octets = np.packbits(np.pad(members, padding), axis=-1, bitorder="little")
    return np.ascontiguousarray(octets).view("<u8")


def unpacked(masks: Masks, size: int) -> Bools:
    """Undo `packed`."""
    return np.unpackbits(masks.view(np.uint8), axis=-1, count=size, bitorder="little").view(bool)


@inlined
def holds(mask: Masks, v: int) -> bool:
    """Return whether v is a member."""
    return bool(mask[v >> 6] >> np.uint64(v & 63) & _ONE)


@inlined
def toggle(mask: Masks, v: int) -> None:
    """Add v, or remove it."""
    mask[v >> 6] ^= _ONE << np.uint64(v & 63)


@inlined
def assign(mask: Masks, source: Masks) -> None:
    """Copy a mask."""
    for word in range(len(mask)):
        mask[word] = source[word]


@inlined
def list_members(mask: Masks, members: Ints) -> int:
    """Write the members in increasing order, and count them."""
    count = 0
    for word in range(len(mask)):
        bits = mask[word]
        while bits:
            members[count] = 64 * word + np.int64(trailing_zeros(bits))
            count += 1
            bits &= bits - _ONE
    return count


@internal
def order_ancestors(dag: Masks, v: int, found: Masks, order: Ints) -> int:
    """Mark v and its ancestors in `found`, write them causes first, and count them."""
    for word in range(len(found)):
        found[word] = 0
    # The path being followed grows down from the end of `order`, and never meets its start.
    count, top = 0, len(order) - 1
    order[top] = v
    while top < len(order):
        last, word = order[top], 0
        while word < len(found) and not dag[last, word] & ~found[word]:
            word += 1
        if word < len(found):
            top -= 1
            order[top] = 64 * word + np.int64(trailing_zeros(dag[last, word] & ~found[word]))
        else:
            toggle(found, last)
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
def family_key(v: int, parents: Masks) -> Any:
    """Hash a variable with its parents."""
    key = np.uint64(v + 1) * np.uint64(0x9E3779B97F4A7C15)
    for word in range(len(parents)):
        key = scrambled(key ^ parents[word])
    return key


@inlined
def uniform(state: Masks) -> float:
    """Draw from 0 to 1, and advance the one word of a generator's state."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(scrambled(state[0]) >> np.uint64(11))) * 2.0**-53


@compiled
def key_of(v: int, parents: Masks) -> Any:
    """Return `family_key` to Python."""
    return family_key(v, parents)
