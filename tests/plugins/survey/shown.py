"""Questionnaires and shortcuts for the tests of what a user sees."""

import attrs
import numpy as np
import pandas as pd

import encompassing as enc
from encompassing_plugins.data.survey import Item
from encompassing_plugins.reading.load import as_survey
from tests.plugins.displays import command, strict_json
from tests.plugins.reading.helpers import answers

HOSTILE = ["<script>x</script>", "{{ 7*7 }}", r"$\frac{$", "=1+1", "\x1b[2Jred"]


def analysed(data, **options):
    return enc.survey_test(data, **{"n_resamples": 99, "rng": 1, "n_jobs": 1} | options)


def heavy_tailed(rows=2000, items=5, seed=0):
    """Five-point answers from a t copula with 3 degrees of freedom."""
    rng = np.random.default_rng(seed)
    latent = 0.7 * rng.normal(size=(rows, 1)) + 0.7 * rng.normal(size=(rows, items))
    latent /= np.sqrt(rng.chisquare(3, (rows, 1)) / 3)
    codes = np.searchsorted([-1.5, -0.5, 0.5, 1.5], latent) + 1
    return pd.DataFrame(codes, columns=answers(1, items).columns)


def hostile(names=HOSTILE, **more):
    """Markup, braces, mathematics, a formula and an escape, as names and as labels."""
    plain = as_survey(heavy_tailed(600))
    items = zip(names, plain.items, strict=True)
    return attrs.evolve(
        plain, items=tuple(Item(name, tuple(HOSTILE), item.counts) for name, item in items), **more
    )


def flat(text):
    return " ".join(str(text).split())


def survey(file, *options):
    return command("survey", file, "--resamples", 39, "--jobs", 1, "--seed", 1, *options)


def as_json(file, *options):
    return strict_json(survey(file, "--json", *options))
