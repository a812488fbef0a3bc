import io

import attrs
import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import encompassing as enc
from encompassing.procedure.simulation import Posteriors
from encompassing.results.drawing import heat_map, map_size
from encompassing.results.text import short_label


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


@pytest.fixture(scope="module")
def result():
    sample = np.random.default_rng(0).standard_normal(30)
    return enc.normality_test(sample, n_resamples=19, rng=0, n_jobs=1)


def drawn(ax):
    """The legend's texts and each histogram, once the figure has been rendered."""
    ax.figure.savefig(io.BytesIO(), format="svg")
    return ax.get_legend_handles_labels()[1], [patch.get_data() for patch in ax.patches]


def with_draws(result, m0, m1):
    changed = attrs.evolve(result)
    vars(changed)["posteriors"] = Posteriors(m0[None], m1[None], None)
    return changed


def test_the_null_distribution_holds_every_replicate_and_marks_the_statistic(result, ax):
    assert enc.plot_null_distribution(result, ax) is ax
    _, (bars,) = drawn(ax)
    assert bars.values.sum() == pytest.approx(1)
    assert ax.lines[0].get_xdata()[0] == result.statistic


def test_enumerated_values_are_drawn_by_their_weights(result, ax):
    values, weights = np.array([0.0, 1, 2]), np.array([0.7, 0.2, 0.1])
    exact = attrs.evolve(result, statistic=1.0, null_distribution=values, null_weights=weights)
    _, (bars,) = drawn(enc.plot_null_distribution(exact, ax))
    assert bars.values[bars.values > 0] == pytest.approx(weights)


@pytest.mark.parametrize(
    ("values", "statistic", "said"),
    [
        ([0, 1, 2, np.inf], 1, "25% infinite"),
        ([np.inf, np.inf], np.inf, "100% infinite"),
        ([0, 1, 2], np.inf, "off the scale"),
        ([0, 1, 2], -1e9, "off the scale"),
        ([0, 0], 0, "observed 0"),
        ([3, 3], 3 + 1e-15, "observed 3"),
    ],
)
def test_awkward_values_are_drawn_or_named(result, ax, values, statistic, said):
    awkward = attrs.evolve(result, statistic=statistic, null_distribution=np.array(values, float))
    legend, _ = drawn(enc.plot_null_distribution(awkward, ax))
    assert said in " ".join(legend)
    assert np.abs(ax.get_xlim()).max() < 10


def test_both_posteriors_are_drawn(result, ax):
    legend, histograms = drawn(enc.plot_posteriors(result, ax))
    assert legend == ["null model (M0)", "alternative (M1)"]
    assert [bars.values.sum() for bars in histograms] == pytest.approx([1, 1], abs=0.005)


def test_one_output_of_several_is_chosen(result, ax):
    several = with_draws(result, np.array([[0, 10.0]] * 4), np.array([[0, 20.0], [0, np.inf]]))
    legend, (m0, _) = drawn(enc.plot_posteriors(several, ax, output=1))
    assert (m0.edges[0], m0.edges[-1]) == (10, 20)
    assert "50% infinite" in legend[1]
    with pytest.raises(enc.ParameterError, match="from 0 to 1"):
        enc.plot_posteriors(several, ax, output=2)


@pytest.mark.parametrize("plot", [enc.plot_null_distribution, enc.plot_posteriors])
def test_without_a_test_the_picture_says_why(result, ax, plot):
    plot(attrs.evolve(result, statistic=None, pvalue=None, reason="too few."), ax)
    assert ax.texts[0].get_text() == "No test: too few."
    with pytest.raises(enc.ParameterError, match="needs the result of a test"):
        plot([[1, 2], [3, 4]], ax)


def test_without_axes_a_new_figure_is_made(result):
    matplotlib.use("agg")
    from matplotlib import pyplot

    figure = result.plot().figure
    assert figure is pyplot.gcf()
    pyplot.close(figure)


@pytest.mark.parametrize(("count", "size"), [(100, None), (50, (5, 4))])
def test_labels_of_a_large_map_do_not_overlap(count, size):
    labels = [f"How much do you agree with the following statement? Item {k}" for k in range(count)]
    ax = Figure(size or map_size(labels, labels), layout="constrained").add_subplot()
    heat_map(ax, np.eye(count), labels, labels, "value")
    ax.figure.draw_without_rendering()
    assert size or len(ax.get_yticklabels()) == count
    for ticks, points in zip(
        (ax.get_xticklabels(), ax.get_yticklabels()), ax.bbox.size * 0.72, strict=True
    ):
        assert len({tick.get_text() for tick in ticks}) == len(ticks)
        assert ticks[0].get_fontsize() * len(ticks) <= points


def test_a_short_label_is_one_printable_line():
    assert short_label("a\nb\x1b[31m\uffff") == "a b\\x1b[31m?"
    assert short_label("x" * 99 + " end", 10) == "xxxxx… end"
