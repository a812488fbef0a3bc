import numpy as np
import pandas as pd
import pytest

import encompassing as enc

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"x": RNG.normal(size=200), "k": RNG.integers(1, 6, 200)})
FRAME["g"], FRAME["y"] = RNG.choice(["a", "b"], 200), FRAME.x + RNG.normal(size=200) > 0


def loglik(formula, frame=FRAME):
    return enc.regression_test(formula, frame, n_resamples=1, n_jobs=1).loglik


@pytest.mark.parametrize(
    ("formula", "plain"),
    [
        ("y ~ scale(x) + center(k)", "y ~ x + k"),
        ("y ~ poly(x, 2)", "y ~ x + I(x**2)"),
        ("y ~ abs(x) + Q('k')", "y ~ np.abs(x) + k"),
    ],
)
def test_transforms_find_their_columns(formula, plain):
    assert loglik(formula) == pytest.approx(loglik(plain))


@pytest.mark.parametrize("name", ["exp", "C", "scale", "id", "a.b", "log(x)", "{1 / 0}", "0"])
def test_a_name_is_its_column_and_never_code(name):
    frame = FRAME[["y", "x", "k"]].rename(columns={"k": name})
    typed = "`0`" if name == "0" else name
    assert loglik("y ~ .", frame) == pytest.approx(loglik("y ~ x + k"))
    assert loglik(f"y ~ x + {typed}", frame) == pytest.approx(loglik("y ~ x + k"))
    assert loglik(f"y ~ x + np.log({typed})", frame) == pytest.approx(loglik("y ~ x + log(k)"))


def test_nullable_columns_fit_as_plain_ones():
    assert loglik("y ~ x * g + k", FRAME.convert_dtypes()) == pytest.approx(loglik("y ~ x * g + k"))


@pytest.mark.parametrize(
    ("formula", "name", "cause"),
    [
        ("y ~ x + I(k^2)", "k", "A power is"),
        ("y ~ x + sqrt(k)", "k", "np.sqrt"),
        ("y ~ .", "1", "intercept"),
        ("y ~ x + a` + I(x) + `b", "a` + I(x) + `b", "backtick"),
    ],
)
def test_what_would_be_misread_is_refused(formula, name, cause):
    with pytest.raises((enc.DataError, enc.ParameterError), match=cause):
        loglik(formula, FRAME.rename(columns={"k": name}))
