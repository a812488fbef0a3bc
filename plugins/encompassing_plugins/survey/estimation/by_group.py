"""What any result with one estimate a group offers."""

from functools import cached_property
from typing import TYPE_CHECKING

from encompassing.errors import ParameterError
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.survey.estimation.influence import Estimate
from encompassing_plugins.survey.estimation.matrix import PolychoricMatrix


class MatricesByGroup:
    if TYPE_CHECKING:

        @property
        def survey(self) -> Survey: ...

        @property
        def estimates(self) -> tuple[Estimate, ...]: ...

    @cached_property
    def matrices(self) -> dict[str | None, PolychoricMatrix]:
        """The matrix of each group, under None if there are no groups."""
        return {each.pairs.group: PolychoricMatrix(self.survey, each) for each in self.estimates}

    @property
    def matrix(self) -> PolychoricMatrix:
        if None not in self.matrices:
            raise ParameterError("Each group has its own matrix. Take them from .matrices.")
        return self.matrices[None]
