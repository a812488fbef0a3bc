"""Whatever a public function is given, it answers or refuses, and gives no NaN p-value."""

import json
import warnings
from contextlib import suppress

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


def check(result):
    assert result.reason if result.pvalue is None else 0 < result.pvalue <= 1
    assert "nan" not in str(result).lower().split()
    json.dumps(_plain(result.to_dict()), allow_nan=False)


@settings(max_examples=150)
@given(tables, st.sampled_from(["default", "paper"]))
def test_polychoric_test(table, preset):
    with suppress(enc.EncompassingError):
        check(enc.polychoric_test(table, preset, **RUN))


@settings(max_examples=150)
@given(tables, st.sampled_from(["two-step", "ml"]))
def test_polychoric(table, method):
    with suppress(enc.EncompassingError):
        fit = enc.polychoric(table, method)
        assert -1 <= fit.rho <= 1
        assert all(error is None or error > 0 for error in (fit.se, fit.se_empirical))


@given(tables)
def test_compare_copulas(table):
    with suppress(enc.EncompassingError):
        comparison = enc.compare_copulas(table, **RUN)
        assert comparison.rho.between(-1, 1).all()
        assert enc.describe_comparison(comparison)


@settings(max_examples=150)
@given(answers, st.booleans(), st.booleans())
def test_survey_test(data, grouped, listwise):
    group = np.arange(len(data)) % 2 if grouped else None
    with suppress(enc.EncompassingError):
        result = enc.survey_test(data, group, listwise=listwise, **RUN)
        check(result)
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
