"""Labels that editors save as HTML."""

import html
import re

_HIDDEN = re.compile(r"(?is)<(head|style)\b.*?(?:</\1>|\Z)")
_BREAK = re.compile(r"(?i)</?(?:br|p|div|td|tr|li|h\d)\b[^<>]*>")
_TAG = re.compile(r"<[^<>]*>")


def shown_text(markup: str) -> str:
    """Give the words that some HTML shows.

    Examples
    --------
    >>> shown_text("<html><b>CO<sub>2</sub></b><br>&gt; 400</html>")
    'CO2 > 400'
    """
    return html.unescape(_TAG.sub("", _BREAK.sub(" ", _HIDDEN.sub("", markup)))).strip()
