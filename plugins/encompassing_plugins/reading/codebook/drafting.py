"""The best reading of a sheet as a codebook, with its doubts marked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tomlkit

from encompassing.errors import DataError
from encompassing.results.text import distinct_labels, listing
from encompassing_plugins.reading.answers.answer import Answer
from encompassing_plugins.reading.codebook.stored import FILE_KEYS, FORMAT, ROLES, ROW_ROLES
from encompassing_plugins.reading.coding.blocks import stem_of
from encompassing_plugins.reading.coding.candidate import Candidate
from encompassing_plugins.reading.coding.dependence import named_design, require_one_row_each
from encompassing_plugins.reading.coding.doubts import Choice, Doubt
from encompassing_plugins.reading.coding.reading import Reading
from encompassing_plugins.reading.coding.request import as_list
from encompassing_plugins.reading.coding.roles import likely_identifiers
from encompassing_plugins.reading.load import respondents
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


def draft(source: Path, options: dict[str, Any]) -> Draft:
    """Read the file under these keywords, taking the likeliest way out of each doubt."""
    options = dict(options)
    doubts: dict[int, list[Doubt]] = defaultdict(list)
    reading = None
    while reading is None:
        with respondents(source, options["header"], options) as sheet:
            reading = _settled(sheet, options, source, doubts)
    remarks = {j: _worded(found) for j, found in doubts.items()}
    if not options.get("ignore_design"):
        remarks |= _repeated_identifiers(sheet, reading)
    for item in reading.items:
        if item.scheme.scale == "fit":
            remarks[item.position] = (
                f"The order was chosen for fit. {remarks.get(item.position, '')}"
            )
    document = tomlkit.document()
    for line in _HELP.splitlines():
        document.add(tomlkit.comment(line))
    document.add(tomlkit.nl())
    document["format"] = FORMAT
    document["file"] = _file_table(options)
    document["columns"] = _column_tables(reading, options, remarks)
    doubted = [sheet.names[j] for j in sorted(remarks)]
    return Draft(tomlkit.dumps(document), len(reading.positions), doubted)


def _settled(
    sheet: Sheet, options: dict[str, Any], source: Path, doubts: dict[int, list[Doubt]]
) -> Reading | None:
    """Add to `options` and `doubts`. None asks for the sheet again, with a role's column whole."""
    design = {} if options.get("ignore_design") else named_design(sheet)
    if design := {role: found for role, found in design.items() if options.get(role) is None}:
        for role, (j, *others) in design.items():
            options[role] = sheet.names[j]
            if others:
                problem = f"the {role} could also be {listing(sheet.names[k] for k in others)}"
                doubts[j].append(Doubt({j: 0}, problem, (Choice("the first", role),)))
        return None
    for _ in range(_ROUNDS):
        reading = Reading.of(sheet, options, source)
        for doubt in reading.doubts.found:
            _, keyword, value = doubt.choices[0]
            names = [sheet.names[j] for j in doubt.columns]
            for j in doubt.columns:
                doubts[j].append(doubt)
            if keyword in ROW_ROLES.values() and options.get(keyword) is None:
                options[keyword] = names[0]
                return None
            if value:
                options[keyword] = [*as_list(options.get(keyword)), dict.fromkeys(names, value)]
            else:
                options["exclude"] = [*as_list(options.get("exclude")), *names]
        if not reading.doubts.found:
            break
    return reading


def _repeated_identifiers(sheet: Sheet, reading: Reading) -> dict[int, str]:
    """A doubt about each identifier, if one of them would stop the run."""
    try:
        require_one_row_each(sheet, reading.facts, np.array([c.codes() for c in reading.items]))
    except DataError:
        named = [j for j, name in enumerate(sheet.names) if name in reading.facts.identifying]
        return {
            j: 'It repeats. Drop rows entered twice, or give repeated measures the role "cluster".'
            for j in named or likely_identifiers(sheet.names)
            if max(sheet.columns[j].counts, default=0) > 1
        }
    return {}


def _worded(doubts: Sequence[Doubt]) -> str:
    codes = [doubt for doubt in doubts if doubt.choices[0].keyword == "missing"]
    several = codes if len(codes) > 1 else []
    texts = [
        f"{doubt.problem[0].upper()}{doubt.problem[1:]}. Guessed: {doubt.choices[0].meaning}."
        for doubt in doubts
        if doubt not in several
    ]
    if several:
        labels = listing(doubt.choices[0].value for doubt in several)
        texts.append(f"Guessed that {labels} mean no answer.")
    return " ".join(dict.fromkeys(texts))


def _file_table(options: dict[str, Any]) -> Any:
    table = tomlkit.table()
    for key in FILE_KEYS:
        if options.get(key) is None:
            table.add(tomlkit.comment(f"{key} = {_EXAMPLES.get(key, 'false')}"))
        else:
            table[key] = options[key]
    return table


def _column_tables(reading: Reading, options: dict[str, Any], doubts: dict[int, str]) -> Any:
    names, positions = reading.sheet.names, reading.positions
    roles = defaultdict(
        list, {j: ["continuous" if j in reading.bands else "item"] for j in positions}
    )
    for role, keyword in ROW_ROLES.items():
        if options.get(keyword) is not None:
            roles[names.one(options[keyword], keyword)].append(role)
    short = dict(zip(positions, _short_names([names[j] for j in positions], names), strict=True))
    scales = dict(zip(positions, _scales([names[j] for j in positions]), strict=True))
    orders = {item.position: _order(item) for item in reading.items}
    # What means no answer on one item may turn up on a like one next month.
    missing: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for item in reading.items:
        missing[orders[item.position]].update(item.unanswered())
    tables = tomlkit.table(is_super_table=True)
    for j, name in enumerate(names):
        table = tables[name] = tomlkit.table()
        if (question := show(reading.sheet.columns[j].question)) not in ("", name):
            table.add(tomlkit.comment(question))
        table["role"] = roles[j] if len(roles[j]) > 1 else (roles[j] or ["skip"])[0]
        if j in short:
            table["name"], table["scale"] = short[j], scales[j]
        if j in orders:
            table["order"] = _codes(orders[j])
            table["missing"] = _codes(sorted(missing[orders[j]], key=_by_number))
        elif not roles[j]:
            table["role"].comment(reading.skipped.get(j, ""))
        elif j in short or j in reading.request.own:
            rules = reading.request.rules(j) if j in short else reading.request.own[j]
            for key, real in ("missing", False), ("keep", True):
                table[key] = _codes(a.label for a, _ in rules.codes if rules.keeps(a) is real)
        if doubts.get(j):
            table["doubt"] = doubts[j].strip()
    return tables


def _order(item: Candidate) -> tuple[str, ...]:
    answers: Sequence[Answer] = item.scheme.order or item.scheme.categories
    gone = item.unanswered()
    return tuple(answer.label for answer in answers if answer.label not in gone)


def _by_number(label: str) -> tuple[float, str]:
    return to_number(label) or 0.0, label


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
