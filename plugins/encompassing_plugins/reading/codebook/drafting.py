"""The best reading of a sheet as a codebook, with its doubts marked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from encompassing.errors import DataError
from encompassing.results.text import distinct_labels, listing
from encompassing_plugins.reading.answers.answer import Answer
from encompassing_plugins.reading.codebook.stored import FILE_KEYS, FORMAT, ROLES, ROW_ROLES
from encompassing_plugins.reading.coding.blocks import stem_of
from encompassing_plugins.reading.coding.candidate import Candidate
from encompassing_plugins.reading.coding.dependence import named_design
from encompassing_plugins.reading.coding.doubts import Doubt
from encompassing_plugins.reading.coding.reading import Reading
from encompassing_plugins.reading.coding.request import as_list
from encompassing_plugins.reading.sources.column import Sheet
from encompassing_plugins.reading.words import show, to_number

# Settling one doubt can bring the next to light.
_ROUNDS = 5
_LEAST_SCALE = 3
_NAME_LENGTH = 32
_HELP = f"""\
Edit this codebook, then run:  encompassing survey FILE --codebook THIS_FILE
Where a column has a `doubt`, its entry is a guess. Check it, then delete the doubt.

role      one of {", ".join(ROLES)}
name      what results call the column
scale     items with the same scale get a reliability
order     the answers from low to high
missing   the codes and labels that mean no answer"""
_EXAMPLES = {"sheet": '"Sheet1"', "encoding": '"cp1252"'}


class Draft(NamedTuple):
    """A codebook's text, how many items it has, and the columns that it doubts."""

    text: str
    items: int
    doubted: list[str]


def draft(sheet: Sheet, options: dict[str, Any], source: Path) -> Draft:
    """Read the sheet, taking the likeliest way out of each doubt."""
    options = dict(options)
    doubts: dict[int, list[str]] = defaultdict(list)
    for role, columns in ({} if options.get("ignore_design") else named_design(sheet)).items():
        if options.get(role) is None:
            options[role] = sheet.names[columns[0]]
            if len(columns) > 1:
                others = listing(sheet.names[j] for j in columns[1:])
                doubts[columns[0]].append(f"The {role} could also be {others}.")
    for _ in range(_ROUNDS):
        reading = Reading.of(sheet, options, source)
        if not reading.doubts.found:
            break
        for doubt in reading.doubts.found:
            _take_likeliest(doubt, reading, options)
            for j in doubt.columns:
                doubts[j].append(_worded(doubt))
    for item in reading.items:
        if item.scheme.scale == "fit":
            doubts[item.position].append("The order was chosen for fit.")
    names = [sheet.names[j] for j in reading.positions]
    if not names and not reading.skipped:
        raise DataError(f"{source.name} has no column that could be an item.")
    document = tomlkit.document()
    for line in _HELP.splitlines():
        document.add(tomlkit.comment(line))
    document.add(tomlkit.nl())
    document["format"] = FORMAT
    document["file"] = _file_table(options)
    document["columns"] = _column_tables(reading, options, doubts)
    return Draft(tomlkit.dumps(document), len(names), [sheet.names[j] for j in sorted(doubts)])


def _take_likeliest(doubt: Doubt, reading: Reading, options: dict[str, Any]) -> None:
    _, keyword, value = doubt.choices[0]
    names = [reading.sheet.names[j] for j in doubt.columns]
    if keyword in ROW_ROLES.values():
        options[keyword] = names[0]
    else:
        more = [dict.fromkeys(names, value)] if value else names
        options[keyword] = as_list(options.get(keyword)) + more


def _worded(doubt: Doubt) -> str:
    problem, likeliest = doubt.problem, doubt.choices[0].meaning
    return f"{problem[0].upper()}{problem[1:]}. Guessed: {likeliest}."


def _file_table(options: dict[str, Any]) -> Any:
    table = tomlkit.table()
    for key in FILE_KEYS:
        if options.get(key) is None:
            table.add(tomlkit.comment(f"{key} = {_EXAMPLES.get(key, 'false')}"))
        else:
            table[key] = options[key]
    return table


def _column_tables(reading: Reading, options: dict[str, Any], doubts: dict[int, list[str]]) -> Any:
    names, positions = reading.sheet.names, reading.positions
    roles = defaultdict(
        list, {j: ["continuous" if j in reading.bands else "item"] for j in positions}
    )
    for role, keyword in ROW_ROLES.items():
        if options.get(keyword) is not None:
            roles[names.one(options[keyword], keyword)].append(role)
    short = dict(zip(positions, _short_names([names[j] for j in positions], names), strict=True))
    scales = dict(zip(positions, _scales([names[j] for j in positions]), strict=True))
    items = {item.position: item for item in reading.items}
    tables = tomlkit.table(is_super_table=True)
    for j, name in enumerate(names):
        table = tables[name] = tomlkit.table()
        if (question := show(reading.sheet.columns[j].question)) not in ("", name):
            table.add(tomlkit.comment(question))
        table["role"] = roles[j] if len(roles[j]) > 1 else (roles[j] or ["skip"])[0]
        if j in short:
            table["name"], table["scale"] = short[j], scales[j]
        if j in items:
            table["order"], table["missing"] = _order(items[j]), _codes(items[j].unanswered())
        elif not roles[j]:
            table["role"].comment(reading.skipped.get(j, ""))
        elif j in short or j in reading.request.own:
            rules = reading.request.rules(j) if j in short else reading.request.own[j]
            for key, real in ("missing", False), ("keep", True):
                table[key] = _codes(a.label for a, _ in rules.codes if rules.keeps(a) is real)
        if doubts.get(j):
            table["doubt"] = " ".join(dict.fromkeys(doubts[j]))
    return tables


def _order(item: Candidate) -> list[str | float]:
    answers: Sequence[Answer] = item.scheme.order or item.scheme.categories
    gone = item.unanswered()
    return _codes(answer.label for answer in answers if answer.label not in gone)


def _codes(labels: Iterable[str]) -> list[str | float]:
    """Labels as they are, but plain numbers without quotes."""
    codes: list[str | float] = []
    for label in dict.fromkeys(labels):
        number = to_number(label)
        if number is None or show(number) != label or abs(number) > 1e15:
            codes.append(label)
        else:
            codes.append(int(number) if number.is_integer() else number)
    return codes


def _short_names(names: Sequence[str], taken: Sequence[str]) -> list[str]:
    labels = distinct_labels(names, _NAME_LENGTH)
    bare = [label.lstrip("… -").strip("[]") if label[0] == "…" else label for label in labels]
    uses = Counter([*bare, *taken, ""])
    return [new if uses[new] == 1 else name for new, name in zip(bare, names, strict=True)]


def _scales(names: Sequence[str]) -> list[str]:
    """Items numbered in several series, as A1 to A5 and C1 to C5, are taken for scales."""
    stems = [(stem_of(name) or "").rstrip("_.- [") for name in names]
    sizes = Counter(stems)
    return [stem if _LEAST_SCALE <= sizes[stem] < len(names) else "" for stem in stems]
