"""Putting the coding to the answers: ordering unknown labels, and doubting what does not fit."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from encompassing.results.text import listing
from encompassing_plugins.reading.answers.answer import Answer
from encompassing_plugins.reading.answers.poles import direction, pole
from encompassing_plugins.reading.answers.scales import is_scale_word, rank_labels
from encompassing_plugins.reading.check.faults import Fault, find_faults, order_levels
from encompassing_plugins.reading.check.joint_counts import Block, sampled_rows
from encompassing_plugins.reading.check.orders import Ordering
from encompassing_plugins.reading.coding.candidate import Candidate
from encompassing_plugins.reading.coding.doubts import Choice, Doubts
from encompassing_plugins.reading.coding.request import write_order
from encompassing_plugins.reading.coding.shared_scales import (
    SharedScale,
    ordered_scales,
    unordered_scales,
)
from encompassing_plugins.reading.sources.column import translate

# A scale from 0 to 10, and a few codes beside it.
_MOST_LEVELS = 15
_LEAST_ITEMS = 3
_NO_ORDER = Choice("they have none", "exclude")


class Fitted(NamedTuple):
    """Notes on what was chosen, and why some guessed items are none after all."""

    checks: list[str]
    skipped: dict[int, str]


def fit_coding(
    items: Sequence[Candidate],
    frequencies: NDArray[np.int64] | None,
    doubts: Doubts,
    *,
    guessed: bool,
    alone: bool,
) -> Fitted:
    """Order the items that the answers can, and doubt the rest.

    `guessed` says that nobody chose the items, and `alone` that no continuous one is beside them.
    """
    if not items or (frequencies is not None and not frequencies.any()):
        return Fitted([], {})
    fit = _Fit(items, sampled_rows(sum(items[0].column.counts), len(items), frequencies), doubts)
    spare = guessed and sum(bool(item.scheme.scale) for item in items) >= _LEAST_ITEMS
    for scale in unordered_scales(item for item in items if not item.scheme.scale):
        fit.order(scale, alone and len(scale.items) == len(items), spare)
    fit.check()
    return fit.found


@attrs.frozen
class _Fit:
    items: Sequence[Candidate]
    rows: NDArray[np.intp] | slice
    doubts: Doubts
    found: Fitted = attrs.Factory(lambda: Fitted([], {}))

    def order(self, scale: SharedScale, is_only_scale: bool, spare: bool) -> None:
        """Give the items the order that the answers decide, or else offer the best one.

        `spare` items are skipped if neither their words nor their answers suggest an order.
        """
        if contradicted := _by_words(scale.levels):
            problem = f"the codes of {_quoted(contradicted)} contradict their words"
            self._doubt(scale, problem, _order("the words are right", contradicted), _NO_ORDER)
            return
        if self._doubt_bare_numbers(scale):
            return
        found = self._best_order(scale)
        levels = [scale.levels[k] for k in found.levels] if found else []
        levels += sorted((a for a in scale.levels if a not in levels), key=lambda a: pole(a.label))
        rise = direction(levels)
        levels = levels[::-1] if rise < 0 else levels
        enough = len(self.items) >= _LEAST_ITEMS
        # A lone column with one pole word could be nominal, with a "none" among its labels.
        directed = abs(rise) > (len(scale.items) == 1)
        decided = directed if len(levels) == 2 else bool(enough and found and found.decisive)
        if decided and (directed or is_only_scale):
            self._take(scale, levels, directed)
        elif decided:
            problem = (
                f"the labels {_quoted(levels)} run in this order or its reverse, and that sets "
                "the sign of their correlations with the other items"
            )
            self._doubt(
                scale, problem, _order("so", levels), _order("reversed", levels[::-1]), _NO_ORDER
            )
        elif spare and _seem_nominal(levels, found):
            reason = "labels in which neither words nor answers show an order"
            self.found.skipped.update((item.position, reason) for item in scale.items)
            self.found.checks.append(f"Left out {self._where(scale)}: {reason}.")
        else:
            self._offer(scale, levels, found)

    def _take(self, scale: SharedScale, levels: Sequence[Answer], directed: bool) -> None:
        for item in scale.items:
            item.put_in_order(levels, "fit" if len(levels) > 2 else "poles")
        if len(levels) > 2:
            order = listing((answer.label for answer in levels), _MOST_LEVELS, " < ")
            unknown = "" if directed else " Its direction is unknown, which changes no correlation."
            self.found.checks.append(
                f"The order {order} was chosen for fit, in {self._where(scale)}.{unknown}"
            )

    def _offer(self, scale: SharedScale, levels: Sequence[Answer], found: Ordering | None) -> None:
        """Doubt the order. The likeliest way out comes first."""
        problem = f"the order of the labels {_quoted(levels)} is unknown"
        meaning = "this order, which fits best" if found else "an order (rearrange, low to high)"
        choices = [_order(f"they have {meaning}", levels)]
        for level, idleness in found.idle.items() if found and found.ordinal else ():
            label = scale.levels[level].label
            choice = Choice(f"{label!r} is no answer", "missing", label)
            choices.insert(0 if idleness > 0 else len(choices), choice)
        choices.insert(0 if _seem_nominal(levels, found) else len(choices), _NO_ORDER)
        self._doubt(scale, problem, *choices)

    def _doubt_bare_numbers(self, scale: SharedScale) -> bool:
        """A few zeros among words are more likely blanks than answers."""
        bare = [a for a in scale.levels if a.number == 0 and not a.words]
        if not bare or any(a.number for a in scale.levels) or len(scale.levels) < 3:
            return False
        counts = {
            item.position: item.count_of(bare[0])
            for item in scale.items
            if not item.rules.keeps(bare[0])
        }
        if not 0 < 10 * sum(counts.values()) < sum(sum(item.counts) for item in scale.items):
            return False
        for j in filter(counts.get, counts):
            self.doubts.add_code(j, "0", counts[j], "0 stands among words", "it is a real answer")
        return True

    def _where(self, scale: SharedScale) -> str:
        return listing((self.doubts.names[item.position] for item in scale.items), 2)

    def check(self) -> None:
        """Doubt the codes that are no answer or out of order, and labels that are nominal."""
        scales = [scale for scale in self._known() if not self._doubt_nominal(scale)]
        codes, blocks = self._coded(scales)
        members = [(item, scale) for scale in scales for item in scale.items]
        for fault in find_faults(codes, blocks):
            items = [members[k][0] for k in fault.items]
            self._doubt_fault(members[fault.items[0]][1]._replace(items=items), fault)

    def _doubt_nominal(self, scale: SharedScale) -> bool:
        if not scale.items[0].may_be_nominal or any(item.is_vouched for item in scale.items):
            return False
        if (found := self._best_order(scale, among_others=False)) is None or found.ordinal:
            return False
        problem = f"no order of the labels {_quoted(scale.levels)} fits the answers"
        self._doubt(scale, problem, _NO_ORDER, _order("they have this one", scale.levels))
        return True

    def _known(self) -> list[SharedScale]:
        """The scales of known order. Those that the user has settled come last."""
        known = [
            c for c in self.items if c.scheme.scale and 1 < len(c.sure_answers) <= _MOST_LEVELS
        ]
        return [
            *ordered_scales(item for item in known if not item.is_settled),
            *ordered_scales(item for item in known if item.is_settled),
        ]

    def _coded(self, scales: Sequence[SharedScale]) -> tuple[NDArray[np.int8], list[Block]]:
        codes: list[NDArray[np.int8]] = []
        blocks = []
        for scale in scales:
            rows = list(range(len(codes), len(codes) + len(scale.items)))
            blocks.append(Block(rows, len(scale.levels) - scale.merged, scale.items[0].is_settled))
            scheme = None
            for item in scale.items:
                if item.scheme is not scheme:  # columns with the same values share one
                    scheme, places = item.scheme, [*scale.places(item), -1]
                    levels = [places[code] for code in scheme.codes]
                assert item.column.index is not None
                codes.append(translate(item.column.index[self.rows], levels))
        return np.array(codes), blocks

    def _best_order(self, scale: SharedScale, among_others: bool = True) -> Ordering | None:
        if not 2 < len(scale.levels) <= _MOST_LEVELS:
            return None
        codes, (own, *others) = self._coded([scale, *(self._known() if among_others else ())])
        return order_levels(codes, own, others)

    def _doubt_fault(self, scale: SharedScale, fault: Fault) -> None:
        order = scale.answers(fault.order)
        order = order[::-1] if order and order[0].words and direction(order) < 0 else order
        if not fault.no_answer:
            problem = f"the order {_quoted(scale.levels)} does not fit the answers"
            choices = [_order("they have this order, which fits best", order)]
            choices += [
                Choice(f"{a.label} is no answer", "missing", a.label) for a in _moved(scale, fault)
            ]
            choices.append(_order("the order is right as it is", scale.levels))
            items = [item for item in scale.items if not item.is_vouched]
            self._doubt(scale._replace(items=items), problem, *choices)
        for answer in scale.answers(fault.no_answer):
            problem = (
                f"the code {answer.label} may mean no answer, since those who gave it look like "
                "everyone else on the related items"
            )
            choices = [Choice("it is no answer", "missing", answer.label)]
            if order and len(scale.answers(fault.no_answer)) == 1:
                choices.append(_order("it is a real answer that belongs elsewhere", order))
            choices.append(Choice("it is a real answer", "keep", answer.label))
            for item in scale.items:
                if not item.rules.keeps(answer) and (count := item.count_of(answer)):
                    self.doubts.add(item.position, problem, *choices, count=count)

    def _doubt(self, scale: SharedScale, problem: str, *choices: Choice) -> None:
        for item in scale.items:
            self.doubts.add(item.position, problem, *choices)


def _by_words(answers: Sequence[Answer]) -> list[Answer]:
    """The labels in the order of their words, if those have one."""
    ranking = rank_labels(answers)
    return [a for _, a in sorted(zip(ranking.ranks, answers, strict=True))] if ranking else []


def _seem_nominal(levels: Sequence[Answer], found: Ordering | None) -> bool:
    poles = [side for answer in levels if (side := pole(answer.label))]
    worded = any(a.number is not None or is_scale_word(a.words) for a in levels)
    return not ((found and found.ordinal) or worded or (len(poles) > 1 and 1 in poles))


def _moved(scale: SharedScale, fault: Fault) -> list[Answer]:
    """The end of the scale that alone is out of place, if there is one."""
    for end in max(fault.order), min(fault.order):
        rest = [level for level in fault.order if level != end]
        if rest == sorted(rest):
            return scale.answers([end])
    return []


def _order(meaning: str, answers: Sequence[Answer]) -> Choice:
    return Choice(meaning, "order", write_order(answer.label for answer in answers))


def _quoted(answers: Sequence[Answer]) -> str:
    return listing(repr(answer.label) if answer.words else answer.label for answer in answers)
