"""What lavaan and semopy need: names that they accept, and a script that fits a first model."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from importlib.resources import files

_LONGEST = 20
_VALID = re.compile(rf"[A-Za-z]\w{{0,{_LONGEST - 1}}}", re.ASCII)
# R's reserved words, and semopy's commands.
_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_\w+_)?"
    r"|DEFINE|START|BOUND|CONSTRAINT"
)


def short_names(names: Sequence[str], prefix: str, taken: Sequence[str] = ()) -> list[str]:
    """Distinct names in ASCII. A valid one stays; a long one is numbered and keeps its end."""
    used = {*taken}
    kept = {name for name in names if _is_valid(name)} - used
    used |= kept
    found = []
    for number, name in enumerate(names, 1):
        if name not in kept:
            letters = (
                unicodedata.normalize("NFKD", name.replace("ß", "ss"))
                .encode("ascii", "ignore")
                .decode()
            )
            words = re.findall("[A-Za-z0-9]+", letters)
            name = "_".join(words)
            if not _is_valid(name) or name in used:
                name = "_".join([f"{prefix}{number}", *[w[:12] for w in words if len(w) > 2][-1:]])
            while name in used:
                name += "_"
            used.add(name)
        found.append(name)
    return found


def _is_valid(name: str) -> bool:
    return bool(_VALID.fullmatch(name)) and not _RESERVED.fullmatch(name)


def script(
    items: Sequence[str], scales: Mapping[str, Sequence[str]], sizes: Sequence[int], corrected: bool
) -> str:
    """The R script. `items` and the members of `scales` are short names, which cannot be code."""
    scales = {name: members for name, members in scales.items() if len(members) > 1}
    if len({item for members in scales.values() for item in members}) < 3:
        scales = {"F1": items}
    factors = short_names(list(scales), "scale", items)
    lines = [
        f"{factor} =~ {' + '.join(members)}"
        for factor, members in zip(factors, scales.values(), strict=True)
    ]
    values = {
        "model": "\n".join(lines if len(items) > 2 else [" ~~ ".join(items)]),
        "sizes": ", ".join(map(str, sizes)),
        "endings": 'usual = ""' + (', corrected = "_corrected"' if corrected else ""),
    }
    template = files(__package__).joinpath("analysis.R").read_text(encoding="utf-8")
    return re.sub(r"<(\w+)>", lambda found: values[found[1]], template)
