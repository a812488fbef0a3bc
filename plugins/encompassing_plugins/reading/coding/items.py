"""Choosing a sheet's items, and stopping at anything that could be misread."""

from collections.abc import Collection, Sequence

from encompassing.errors import DataError, LimitError, ParameterError
from encompassing.limits import MAX_ITEMS, require_at_most
from encompassing.results.text import shorten
from encompassing_plugins.data.names import Names
from encompassing_plugins.reading.coding.candidate import EMPTY, Candidate, mark_strays
from encompassing_plugins.reading.coding.copies import copies
from encompassing_plugins.reading.coding.doubts import Choice, Doubts
from encompassing_plugins.reading.coding.request import Request, write_order
from encompassing_plugins.reading.coding.selection import non_items, reason_by_name
from encompassing_plugins.reading.sources.column import Sheet
from encompassing_plugins.reading.words import is_named_like


def choose_items(
    sheet: Sheet, request: Request, taken: Collection[int], guess: bool, doubts: Doubts
) -> tuple[list[Candidate], dict[int, str]]:
    """The items, and why each other column is none. `guess` lets a file's layout decide."""
    guess = guess and request.items is None
    free = [j for j in range(len(sheet.names)) if j not in taken]
    wanted = set(free if request.items is None else request.items)
    skipped = {j: "excluded" for j in free if j in request.excluded}
    skipped |= {j: "not among the chosen items" for j in free if j not in wanted}
    # When guessing, excluded columns still show which blocks there are, if any is left.
    read = [j for j in free if guess or j not in skipped]
    if not guess:
        _require_few_items(len(read))
    usable = []
    for j in read:
        candidate = Candidate.read(j, sheet.columns[j], request.rules(j))
        if not (reason := candidate.why_unusable()):
            usable.append(candidate)
        elif guess or reason == EMPTY:
            named = reason != EMPTY and reason_by_name(sheet.names[j], sheet.columns[j].question)
            skipped.setdefault(j, named or reason)
        else:
            choices = [Choice("it is no item", "exclude")]
            if is_named_like("weight", sheet.names[j]):
                choices.insert(0, Choice("it holds sampling weights", "weights"))
            error = LimitError if "limit" in reason else DataError
            doubts.add(j, f"cannot be an ordinal item, as it holds {reason}", *choices, error=error)
    mark_strays(usable)
    if guess:
        guessed = non_items(usable, sheet.names, request.own)
        allowed = [candidate for candidate in usable if candidate.position not in skipped]
        if sum(candidate.position not in guessed for candidate in allowed) < 2:
            guessed = non_items(allowed, sheet.names, request.own)
        skipped = guessed | skipped
        copied = copies(sorted(usable, key=lambda c: c.position in skipped), sheet.names)
        if sum(c.position not in skipped and c.position not in copied for c in usable) > 1:
            skipped |= copied
    items = [candidate for candidate in usable if candidate.position not in skipped]
    _require_few_items(len(items))
    for item in items:
        item.raise_doubts(doubts)
    return items, skipped


def _require_few_items(count: int) -> None:
    require_at_most(count, MAX_ITEMS, "items", "Choose fewer with --items (items=...).")


def require_orders_used(items: Sequence[Candidate], request: Request) -> None:
    """Refuse an order that changed nothing: it is more likely misspelt than idle."""
    for order in request.general.orders:
        if not any(item.scheme.order == order for item in items):
            text = shorten(write_order(answer.label for answer in order), 200)
            raise ParameterError(
                f"order got {text!r}, but no item has all its answers among those labels. "
                "Check their spelling, and list every label."
            )


def require_two_items(varying: int, skipped: dict[int, str], names: Names) -> None:
    if varying < 2:
        lines = [f"  {shorten(names[j])}: {reason}" for j, reason in sorted(skipped.items())]
        raise DataError(
            "\n".join(
                [
                    f"At least two items whose answers vary are needed, and there "
                    f"{'is one' if varying else 'are none'}. Give one row a respondent, and "
                    "choose columns with --items (items=...).",
                    *lines[:200],
                ]
            )
        )
