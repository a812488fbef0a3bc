"""Plain text for terminals."""

import re
import textwrap
from collections.abc import Iterable

WIDTH = 96

# Control characters, and the marks that reorder text on the screen.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def wrapped(sentences: Iterable[str]) -> str:
    """Each sentence on its own lines, folded to the page width."""
    return "\n".join(
        textwrap.fill(sentence, WIDTH, break_on_hyphens=False) for sentence in sentences if sentence
    )


def page(*sections: str) -> str:
    """Join the sections that are not empty, with a blank line between."""
    return printable("\n\n".join(filter(None, sections)))
