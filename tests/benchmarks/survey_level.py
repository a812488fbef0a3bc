"""The questionnaire test's level, family-wise error and power.

python -m tests.benchmarks.survey_level [SURVEYS] [PART OF A DESIGN'S NAME]...
"""

import sys
from functools import partial

import numpy as np

import encompassing as enc
from tests.benchmarks import collected_surveys
from tests.benchmarks.alternatives import margin


def survey(rng, n, sizes, *, factors=1, missing=0.0, skewed=False, reverse=False, odd=False):
    """Items that load 0.7 on one of several factors, which may be standardised Gamma(2)."""
    p = len(sizes)
    traits = rng.standard_normal((n, factors))
    if skewed:
        # Every other factor is skewed the other way.
        traits = (rng.gamma(2, size=(n, factors)) - 2) / np.sqrt(2) * (-1) ** np.arange(factors)
    common, noise = 0.7 * traits[:, np.arange(p) % factors], rng.standard_normal((n, p))
    if odd:
        noise[:, 0] *= np.exp(traits[:, 0] / 2)
    latent = common + np.sqrt(0.51) * noise
    answers = np.empty((n, p))
    for item, k in enumerate(sizes):
        shares = np.cumsum(margin("skewed" if item % 3 == 1 else "symmetric", k))[:-1]
        cuts = np.quantile(latent[:, item], shares) + rng.normal(0, 0.05)
        answers[:, item] = 1 + np.searchsorted(cuts, latent[:, item])
    if reverse:
        flipped = rng.permutation(p)[: p // 2]
        answers[:, flipped] = np.array(sizes)[flipped] + 1 - answers[:, flipped]
    answers[rng.random((n, p)) < missing] = np.nan
    return answers


DESIGNS = {
    "null: 10 five-point, n 300, 10% missing": partial(survey, n=300, sizes=[5] * 10, missing=0.1),
    "null: 2 to 7 categories, n 300, 10% missing": partial(
        survey, n=300, sizes=[2, 2, 2, 3, 4, 5, 6, 7], missing=0.1
    ),
    "null: 12 binary, n 300, 10% missing": partial(survey, n=300, sizes=[2] * 12, missing=0.1),
    "null: 12 binary, 3 factors, n 100": partial(survey, n=100, sizes=[2] * 12, factors=3),
    "null: 20 five-point, 4 factors, n 100": partial(survey, n=100, sizes=[5] * 20, factors=4),
    "null: 10 seven-point, n 50": partial(survey, n=50, sizes=[7] * 10),
    "odd: one item of 20, n 300": partial(survey, n=300, sizes=[5] * 20, odd=True),
    "skewed: 12 binary, n 300": partial(survey, n=300, sizes=[2] * 12, skewed=True),
    "skewed: 12 binary, half reversed": partial(
        survey, n=300, sizes=[2] * 12, skewed=True, reverse=True
    ),
    "skewed: 2 factors of 12 binary, half reversed": partial(
        survey, n=300, sizes=[2] * 24, skewed=True, reverse=True, factors=2
    ),
    "skewed: 3 factors of 4 binary, half reversed": partial(
        survey, n=300, sizes=[2] * 12, skewed=True, reverse=True, factors=3
    ),
}


def outcome(design, rng):
    drawn = design(rng)
    answers, options = drawn if isinstance(drawn, tuple) else (drawn, {})
    # In a small sample, an end code beside an unchosen one can look like no answer.
    codes = np.unique(answers[answers >= 0]).tolist()
    result = enc.survey_test(answers, keep=codes, n_resamples=99, rng=rng, n_jobs=1, **options)
    if result.pvalue is None:
        return False, False, False, np.nan, True
    parts = result.parts
    return (
        result.rejects,
        np.any(parts.pair_adjusted <= 0.05),
        np.nanmean(parts.item_pvalues <= 0.05),
        np.nanargmax(parts.item_shares) == 0 if result.rejects else np.nan,
        False,
    )


if __name__ == "__main__":
    surveys = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000
    print(
        "| design | surveys | overall | any pair | an item | item 1 first | no test |\n"
        + "|---" * 7
        + "|"
    )
    for seed, (name, design) in enumerate((DESIGNS | collected_surveys.DESIGNS).items()):
        if any(part in name for part in sys.argv[2:] or [""]):
            rng = np.random.default_rng(seed)
            count = surveys // 4 if name.startswith(("odd", "skewed")) else surveys
            rates = np.nanmean([outcome(design, rng) for _ in range(count)], axis=0)
            print(
                f"| {name} | {count} | " + " | ".join(f"{r:.3f}" for r in rates) + " |", flush=True
            )
