"""A fast route holds only for the methods that it was written for."""

from abc import ABC, abstractmethod

import attrs
import numpy as np
import pytest

import encompassing as enc
from encompassing.components.stand_ins import Overridable


class Shape(Overridable, ABC):
    is_round = enc.follows_from("outline")(False)

    @abstractmethod
    def outline(self): ...

    @enc.follows_from("outline")
    def area(self):
        return "measured"

    def paint(self):
        return "by area"


@attrs.frozen
class Circle(Shape):
    is_round = True

    def outline(self):
        return "circle"

    def area(self):
        return "formula"

    @enc.stands_in_for("area")
    def paint(self):
        return f"one tin, not {super().paint()}"

    @property
    @enc.stands_in_for("outline")
    def radius(self):
        return 1

    @enc.stands_in_for("outline")
    @property
    def diameter(self):
        return 2


@attrs.frozen
class Dented(Circle):
    def outline(self):
        return f"dented {super().outline()}"


def test_a_subclass_that_changes_nothing_keeps_every_fast_route():
    same = type("Same", (Circle,), {})()
    assert (same.is_round, same.area(), same.radius, same.diameter) == (True, "formula", 1, 2)
    assert same.paint() == "one tin, not by area"
    assert enc.is_written_for(same, Circle, "outline", "area")


@pytest.mark.parametrize("kind", [Dented, type("Grandchild", (Dented,), {})])
def test_an_override_withdraws_them_at_any_remove(kind):
    assert (kind().is_round, kind().area(), kind().paint()) == (False, "measured", "by area")
    assert not enc.is_written_for(kind(), Circle, "area")


@pytest.mark.parametrize("name", ["radius", "diameter"])
def test_one_with_no_general_form_is_refused_by_name(name):
    with pytest.raises(enc.CompositionError, match=f"Dented overrides outline.*Override {name}"):
        getattr(Dented(), name)


def test_a_subclass_may_declare_it_again():
    kind = type("Known", (Dented,), {"area": lambda self: "own formula"})
    assert type("Child", (kind,), {})().area() == "own formula"
    assert type("Child", (kind,), {"outline": lambda self: ""})().area() == "measured"


def test_supplying_an_abstract_method_withdraws_nothing():
    base = type("Round", (Shape,), {"is_round": True})
    assert type("Disc", (base,), {"outline": lambda self: ""}).is_round


def test_a_withdrawal_in_one_parent_does_not_hide_the_other_parents_override():
    painter = type("Painter", (Circle,), {"paint": lambda self: "own"})
    both = type("Both", (Dented, painter), {})
    assert both().paint() == "own"


def test_a_class_that_cannot_honour_marks_is_told():
    with pytest.raises((TypeError, RuntimeError)):
        type("Plain", (), {"fast": enc.stands_in_for("slow")(len)})


TABLE = np.array([[40, 12, 3, 9], [15, 30, 14, 2], [4, 16, 33, 11], [8, 1, 13, 45]])


def statistic(null):
    preset = enc.polychoric_test(TABLE, n_resamples=1).test
    test = attrs.evolve(preset, null=null, functional=enc.Lambda0(), combination=enc.Largest())
    return test.run(TABLE, n_resamples=3, rng=0, n_jobs=1).statistic


@pytest.mark.parametrize("parent", [enc.GaussianCopula, enc.ClaytonCopula])
def test_a_copula_is_fitted_by_its_own_cdf(parent):
    class Disguised(parent):
        cdf = staticmethod(enc.FrankCopula().cdf)
        sample = staticmethod(enc.FrankCopula().sample)

    assert statistic(Disguised()) == pytest.approx(statistic(enc.FrankCopula()), rel=1e-3)
    assert "Disguised" in Disguised().label


@pytest.mark.parametrize("parent", [enc.GaussianCopula, enc.ClaytonCopula, enc.CarelessCopula])
def test_a_cdf_may_build_on_its_parents(parent):
    class Wrapped(parent):
        def cdf(self, points, theta):
            return super().cdf(points, theta)

    assert statistic(Wrapped()) == pytest.approx(statistic(parent()), rel=1e-3)
