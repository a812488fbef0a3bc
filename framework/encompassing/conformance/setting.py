"""The test and the data in which a component is checked."""

import copy
import pickle
from collections.abc import Callable
from functools import cached_property
from typing import Any, NoReturn
from unittest import SkipTest

import attrs
import numpy as np

from encompassing.arrays import Array, Rng, Samples
from encompassing.discovery.registry import registry
from encompassing.errors import CompositionError, ParameterError
from encompassing.execution.seeds import stream
from encompassing.experiments.experiment import Experiment, FiniteExperiment
from encompassing.experiments.simulated.process import Process
from encompassing.procedure.simulation import Simulation
from encompassing.runner import EncompassingTest

#: The parts that an author does not give, by the names under which plugins offer them.
_COMPANIONS: dict[str, tuple[str, dict[str, float]]] = {
    "null": ("Normal", {"mu_mean": 0.0, "log_sigma_sd": 0.5}),
    "alternative": ("DirichletProcess", {}),
    "observability": ("TotalObservability", {}),
    "bptv": ("ManifestExpectation", {}),
    "functional": ("Lambda0", {}),
    "divergence": ("Shift", {}),
}


class ConformanceError(AssertionError):
    """A component broke its contract. The message says what to mend."""


@attrs.frozen(eq=False, slots=False)
class Setting:
    """One component among its companions. Everything is built on first use, and shared."""

    component: Any
    parts: dict[str, Any]
    generator: Callable[[Rng], Any] | None
    n: int
    level_sets: int

    @cached_property
    def test(self) -> EncompassingTest:
        parts: dict[str, Any] = {"evaluation": Simulation(16, 24)} | self.parts
        for role in _COMPANIONS.keys() - parts.keys():
            name, options = _COMPANIONS[role]
            if name not in registry().entries:
                raise ParameterError(f"No plugin offers {name}. Give checks() a {role}=.")
            parts[role] = registry().entries[name].load()(**options)
        return EncompassingTest(**parts)

    @cached_property
    def process(self) -> Process:
        return Process.of(self.test.null, self.test.observability, stream(0))

    @cached_property
    def typical(self) -> Array:
        """The most central of a hundred draws of (θ, α) from the prior."""
        draws = self.process.prior(101, stream(0))
        return draws[np.abs(draws.argsort(axis=0).argsort(axis=0) - 50).max(axis=1).argmin()]

    def data(self, seed: int = 0) -> Any:
        """A data set for which the null is true."""
        rng = stream(seed, 1)
        if self.generator:
            return self.generator(rng)
        try:
            params = self.typical
        except CompositionError as error:
            raise ParameterError(
                f"checks() cannot draw data by itself: {error} "
                "Or give checks() data=, a function from an rng to a data set under the null."
            ) from error
        return next(self.process.samples(params[None], self.n, rng))[0]

    @cached_property
    def experiment(self) -> Experiment:
        return self.test.observability.experiment(self.test.null, self.data())

    @property
    def finite(self) -> FiniteExperiment:
        if not isinstance(self.experiment, FiniteExperiment):
            raise SkipTest("this check needs an X with finitely many values")
        return self.experiment

    def params(self, rows: int) -> Array:
        """The fitted parameters, or one posterior draw, on each of `rows`."""
        try:
            fitted = self.experiment.estimate()
        except CompositionError:
            fitted = self.experiment.posterior(self.experiment.observed, 1, stream(0)).params[0, 0]
        return np.tile(fitted, (rows, 1))

    def samples(self, rows: int) -> Samples:
        return self.experiment.simulate(self.params(rows), stream(2))

    def fail(self, problem: str) -> NoReturn:
        raise ConformanceError(f"{type(self.component).__name__}{problem}")

    def require(self, holds: Any, problem: str) -> None:
        """`problem` follows the component's name in the message."""
        if not holds:
            self.fail(problem)

    def require_seeded(self, method: str, draw: Callable[[Rng], Any]) -> None:
        self.require(
            same(draw(stream(3)), draw(stream(3))),
            f".{method}() gave two results for one seed. Draw only from the rng that it is given "
            "(take an `rng` parameter), never from np.random or a generator of its own.",
        )

    def require_untouched(self, method: str, call: Callable[..., Any], *inputs: Any) -> None:
        given = copy.deepcopy(inputs)
        call(*given)
        self.require(
            all(map(same, given, inputs)),
            f".{method}() changed its input. Work on a copy: the caller goes on to use it.",
        )


def same(a: Any, b: Any) -> bool:
    """Whether two results hold the same values."""
    if attrs.has(type(a)):
        return all(map(same, attrs.astuple(a, recurse=False), attrs.astuple(b, recurse=False)))
    if isinstance(a, tuple | list):
        return len(a) == len(b) and all(map(same, a, b))
    if hasattr(a, "__array__"):
        a, b = np.asarray(a), np.asarray(b)
        return bool(a.shape == b.shape and np.all((a == b) | ((a != a) & (b != b))))
    return pickle.dumps(a) == pickle.dumps(b)


def means_agree(draws: Array, expected: Array, slack: float = 0.0) -> bool:
    """Whether the mean over the first axis is within `slack` and five standard errors."""
    error = np.sqrt(draws.var(axis=0) / len(draws)) + np.abs(draws).max() / len(draws)
    return bool(np.all(np.abs(draws.mean(axis=0) - expected) <= 5 * error + slack))


def optional(call: Callable[[], Any]) -> Any:
    """The result of an optional method. Without the method, the check is skipped."""
    try:
        return call()
    except CompositionError as lacking:
        raise SkipTest(str(lacking)) from lacking
