"""What yEd Live draws. Its GraphML keeps labels and arrowheads in styles, which edges may share."""

import re
from dataclasses import dataclass
from typing import Self
from xml.etree.ElementTree import Element

_REFERENCE = re.compile(r"\{\w+:GraphMLReference (\S+)\}")


@dataclass(frozen=True)
class LiveStyles:
    """A file's shared styles and arrowheads, by their keys."""

    shared: dict[str, Element]

    @classmethod
    def of(cls, root: Element) -> Self:
        """Gather them from a file, which has none if another program wrote it."""
        parts = root.iterfind("{*}data/{*}SharedData/*")
        return cls({key: p for p in parts for name, key in p.items() if name.endswith("}Key")})

    def arrowheads(self, edge: Element) -> tuple[str, str] | None:
        """Give the shapes at an edge's source and target, if it has a style."""
        for style in map(self._resolved, edge.iterfind("{*}data/*")):
            if style.tag.endswith("EdgeStyle"):
                return self._shape(style, "sourceArrow"), self._shape(style, "targetArrow")
        return None

    def _shape(self, style: Element, end: str) -> str:
        stated = style.get(end, "none")
        arrows = [arrow for part in style if part.tag.endswith(f".{end}") for arrow in part]
        if (reference := _REFERENCE.fullmatch(stated)) and reference[1] in self.shared:
            arrows.append(self.shared[reference[1]])
        for arrow in map(self._resolved, arrows):
            stated = arrow.get("type") or arrow.get("Member", "default")
        return stated.rstrip("}").rpartition(".")[2]  # also as in {x:Static yjs:IArrow.NONE}

    def _resolved(self, element: Element) -> Element:
        return self.shared.get(element.get("ResourceKey", ""), element)


def live_labels(node: Element) -> list[str]:
    """Give the texts that are drawn on a node."""
    labels = node.iterfind("{*}data/{*}List/{*}Label")
    return [label.get("Text") or label.findtext("{*}Label.Text", "") for label in labels]
