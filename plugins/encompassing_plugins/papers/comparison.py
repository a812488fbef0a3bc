"""Our figures beside the published ones."""

from typing import Any

import attrs

from encompassing.errors import ParameterError
from encompassing.results.text import aligned, page, wrapped
from encompassing.runner import require_resamples

#: Standard errors of the difference that chance may explain. With two, a table of 48 figures
#: would nearly always carry a false mark.
STANDARD_ERRORS = 3


def require_enough(n_resamples: int, least: int) -> None:
    require_resamples(n_resamples)
    if n_resamples < least:
        raise ParameterError(
            f"This study needs at least {least:,} resamples to judge its Monte Carlo error, "
            f"got {n_resamples:,}."
        )


@attrs.frozen
class Figure:
    """One number of a published table."""

    ours: float
    published: float
    #: The largest difference that Monte Carlo error on both sides, or rounding, explains.
    tolerance: float
    #: The format in which both are printed.
    style: str = ".3f"

    @property
    def differs(self) -> bool:
        return bool(abs(self.ours - self.published) > self.tolerance)

    def cells(self) -> list[str]:
        mark = " *" if self.differs else "  "
        return [format(self.ours, self.style), format(self.published, self.style) + mark]


@attrs.frozen
class Row:
    """What the figures are of, such as n, and the figures by name."""

    setting: dict[str, Any]
    figures: dict[str, Figure]

    def to_dict(self) -> dict[str, Any]:
        figures = self.figures.items()
        return {
            **self.setting,
            **{name: figure.ours for name, figure in figures},
            "published": {name: figure.published for name, figure in figures},
            "tolerance": {name: figure.tolerance for name, figure in figures},
            "differs": [name for name, figure in figures if figure.differs],
        }

    def headings(self) -> list[str]:
        return [*self.setting, *(text for name in self.figures for text in (name, "paper  "))]

    def cells(self) -> list[str]:
        numbers = (text for figure in self.figures.values() for text in figure.cells())
        return [*map(str, self.setting.values()), *numbers]


@attrs.frozen
class Reproduction:
    """A published table, computed again."""

    title: str
    rows: list[Row]
    notes: tuple[str, ...] = ()
    #: None where nothing is simulated.
    seed: int | None = None
    n_resamples: int | None = None

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False) | {"rows": [row.to_dict() for row in self.rows]}

    def _verdict(self) -> str:
        marks = [figure.differs for row in self.rows for figure in row.figures.values()]
        error = f"Monte Carlo error ({STANDARD_ERRORS} standard errors; seed {self.seed})"
        return (
            f"* differs from the paper by more than {'rounding' if self.seed is None else error}: "
            f"{sum(marks)} of {len(marks)} figures."
        )

    def __str__(self) -> str:
        table = aligned([self.rows[0].headings(), *(row.cells() for row in self.rows)])
        return page(wrapped([self.title]), table, wrapped([self._verdict(), *self.notes]))
