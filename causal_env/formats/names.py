"""Names as people type them: letter case and spacing differ from one file to the next."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence

Expected = Sequence[str | Sequence[str]]
"""Some columns, each as its name or as all the names that it may have."""

_INVISIBLE = dict.fromkeys([0x200B, 0xFEFF])  # spaces of no width, which come along when pasting


def tidy(name: str) -> str:
    """Remove differences that do not show: in spacing, and in how accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", name).translate(_INVISIBLE).split())


def fold(name: str) -> str:
    """Remove differences of letter case, spacing and Unicode form.

    Examples
    --------
    >>> fold(" Blood  PRESSURE")
    'blood pressure'
    """
    return tidy(unicodedata.normalize("NFKC", name)).casefold()


def matcher(known: Iterable[str]) -> Callable[[str], str | None]:
    """Make a function that finds a typed name: exactly, or else as the only one that folds alike.

    Examples
    --------
    >>> match = matcher(["Erk", "pka", "PKA"])
    >>> match("ERK"), match("pka"), match("Pka")
    ('Erk', 'pka', None)
    """
    exact = set(known)
    folded: dict[str, str | None] = {}
    for name in exact:
        folded[fold(name)] = None if fold(name) in folded else name
    return lambda name: name if name in exact else folded.get(fold(name))


def absent_from(header: Iterable[str], expect: Expected) -> list[str]:
    """List the expected columns that a header lacks."""
    present = set(map(fold, header))
    accepted = ([names] if isinstance(names, str) else names for names in expect)
    return [names[0] for names in accepted if present.isdisjoint(map(fold, names))]
