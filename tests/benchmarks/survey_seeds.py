"""How much a questionnaire's p-value varies with the seed, beside its stated error.

python -m tests.benchmarks.survey_seeds [SURVEYS] [SEEDS]
"""

import sys

import numpy as np

import encompassing as enc
from tests.benchmarks.survey_level import survey


def borderline(rng):
    """A survey whose p-value is near enough to 0.05 for its error to matter."""
    while True:
        answers = survey(rng, 300, [5] * 10, odd=True)
        if 0.02 < enc.survey_test(answers, n_resamples=199, rng=rng, n_jobs=1).pvalue < 0.12:
            return answers


if __name__ == "__main__":
    surveys, seeds = map(int, [*sys.argv[1:], *["6", "25"][len(sys.argv) - 1 :]])
    rng = np.random.default_rng(0)
    print("| mean p | spread over seeds | stated error | binomial error |\n" + "|---" * 4 + "|")
    for _ in range(surveys):
        answers = borderline(rng)
        results = [enc.survey_test(answers, rng=seed, n_jobs=1) for seed in range(seeds)]
        pvalues, errors = np.array([(result.pvalue, result.mcse) for result in results]).T
        p = pvalues.mean()
        figures = p, pvalues.std(ddof=1), errors.mean(), np.sqrt(p * (1 - p) / 999)
        print("| " + " | ".join(f"{figure:.4f}" for figure in figures) + " |", flush=True)
