"""Whatever a public function is given, it answers or refuses. It never refuses valid input."""

import json
import warnings
from contextlib import nullcontext, suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import encompassing as enc
from encompassing.cli.output import _plain

RUN = {"n_resamples": 9, "rng": 0, "n_jobs": 1}

counts = st.one_of(st.integers(0, 3), st.integers(0, 50), st.sampled_from([10**4, 10**7, 10**10]))
tables = arrays(
    np.int64,
    array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=5),
    elements=counts,
    fill=st.just(0),
)
answers = arrays(
    float,
    st.tuples(st.integers(1, 30), st.integers(1, 5)),
    elements=st.sampled_from([1, 2, 3, np.nan]),
    fill=st.nothing(),
)
samples = st.lists(st.one_of(st.floats(0, 10), st.integers(1, 4), st.floats()), max_size=30)
junk = st.recursive(
    st.one_of(
        st.none(),
        st.booleans(),
        st.integers(),
        st.floats(),
        st.text(max_size=3),
        st.complex_numbers(),
    ),
    lambda inner: st.one_of(
        st.lists(inner, max_size=4), st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=12,
)


@st.composite
def clean_surveys(draw):
    """Answers of a plain one-factor questionnaire, a few of them missing."""
    rng = np.random.default_rng(draw(st.integers(0, 2**30)))
    n, items, size = draw(st.integers(80, 200)), draw(st.integers(3, 5)), draw(st.integers(3, 6))
    latent = rng.standard_normal((n, items)) + rng.standard_normal((n, 1))
    codes = 1.0 + np.searchsorted(np.linspace(-1.2, 1.2, size - 1), latent)
    return np.where(rng.random(codes.shape) < draw(st.sampled_from([0, 0.05])), np.nan, codes)


@st.composite
def clean_times(draw):
    """Positive values on any scale, rounded or not."""
    rng = np.random.default_rng(draw(st.integers(0, 2**30)))
    values = rng.gamma(draw(st.floats(1, 20)), size=draw(st.integers(20, 80))) + 0.1
    return values.round(draw(st.sampled_from([1, 12]))) * 10.0 ** draw(st.integers(-6, 6))


def refused_only_if_invalid(table):
    """A table is valid when both answers vary."""
    varies = min(table.any(axis=0).sum(), table.any(axis=1).sum()) > 1
    return nullcontext() if varies else pytest.raises(enc.DataError)


def check(result):
    assert result.reason if result.pvalue is None else 0 < result.pvalue <= 1
    assert "nan" not in str(result).lower().split()
    json.dumps(_plain(result.to_dict()), allow_nan=False)


@settings(max_examples=150)
@given(tables, st.sampled_from(["default", "paper"]))
def test_polychoric_test(table, preset):
    with refused_only_if_invalid(table):
        check(enc.polychoric_test(table, preset, **RUN))


@settings(max_examples=150)
@given(tables, st.sampled_from(["two-step", "ml"]))
def test_polychoric(table, method):
    with refused_only_if_invalid(table):
        fit = enc.polychoric(table, method)
        assert -1 <= fit.rho <= 1
        assert all(error is None or error > 0 for error in (fit.se, fit.se_empirical))


@given(tables)
def test_compare_copulas(table):
    with refused_only_if_invalid(table):
        comparison = enc.compare_copulas(table, **RUN)
        assert comparison.rho.between(-1, 1).all()
        assert enc.describe_comparison(comparison)


@settings(max_examples=60)
@given(answers, st.booleans(), st.booleans())
def test_survey_test(data, grouped, listwise):
    group = np.arange(len(data)) % 2 if grouped else None
    with suppress(enc.EncompassingError):
        result = enc.survey_test(data, group, listwise=listwise, **RUN)
        check(result)
        assert not result.interpretation.failure
        assert (result.pairs.pvalue.notna() | result.pairs.reason.notna()).all()


@settings(max_examples=60)
@given(answers)
def test_polychoric_matrix(data):
    with suppress(enc.EncompassingError), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        matrix = enc.polychoric_matrix(data)
        assert not (matrix.rho.abs() > 1).any(axis=None)
        assert matrix.se.shape == matrix.n.shape
        assert np.isfinite(matrix.thresholds.threshold).all()


@settings(max_examples=150)
@given(samples)
def test_normality_test(x):
    with suppress(enc.EncompassingError):
        check(enc.normality_test(x, **RUN))


@settings(max_examples=150)
@given(samples, st.integers(0, 2**30), st.sampled_from(["exponential", "weibull"]))
def test_lifetime_test(time, censored, family):
    event = [not censored >> k & 1 for k in range(len(time))]
    with suppress(enc.EncompassingError):
        check(enc.lifetime_test(time, event, family, **RUN))


@settings(max_examples=12)
@given(clean_surveys(), st.booleans())
def test_a_clean_survey_is_tested(data, grouped):
    result = enc.survey_test(data, np.arange(len(data)) % 2 if grouped else None, **RUN)
    assert 0 < result.pvalue <= 1
    assert not result.interpretation.failure
    assert result.pairs.rho.notna().all()
    assert enc.polychoric_matrix(data).rho.shape == (data.shape[1],) * 2


@given(clean_times(), st.sampled_from(["exponential", "weibull"]))
def test_a_clean_sample_is_tested(x, family):
    assert 0 < enc.normality_test(x, **RUN).pvalue <= 1
    assert 0 < enc.lifetime_test(x, np.arange(len(x)) % 4 > 0, family, **RUN).pvalue <= 1


@pytest.mark.parametrize(
    "call",
    [
        enc.polychoric,
        enc.best_copulas,
        enc.read_table,
        enc.read_survey,
        lambda given: enc.polychoric_test(given, **RUN),
        lambda given: enc.survey_test(given, **RUN),
        lambda given: enc.normality_test(given, **RUN),
        lambda given: enc.lifetime_test(given, given, **RUN),
        lambda given: enc.power_study(given, given, sizes=given),
    ],
)
@settings(max_examples=100)
@given(junk)
def test_junk_is_answered_or_refused(call, value):
    try:
        answer = call(value)
    except (enc.EncompassingError, FileNotFoundError) as refusal:
        answer = str(refusal)
    assert answer
