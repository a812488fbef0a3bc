"""Fit the styles by turns: the tables given who is attentive, then who is attentive given those."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.ordinal.families.copula import Copula
from encompassing_plugins.survey.estimation.pairs import Pairs
from encompassing_plugins.survey.styles.attentive import (
    WORKING_COPULA,
    Attentive,
    Scores,
    count_factors,
)
from encompassing_plugins.survey.styles.careless import MIDDLING, RANDOM, STRAIGHT, Careless
from encompassing_plugins.survey.styles.corrected import variance_error
from encompassing_plugins.survey.styles.extremity import ExtremeCopula, fit_extremity
from encompassing_plugins.survey.styles.rows import Rows

EXTREMITY = "extremity"

#: A style enters only if it raises the rows' log-likelihood by this much.
EVIDENCE = 5.0
_MOST_ROUNDS = 30
_STEP = 0.005
#: The rounds end when less than this share of the respondents changes sides.
_SETTLED = 3e-4
#: A group's careless shares lean on those of all groups, as on this many respondents of its own.
_BORROWED = 50
#: How many standard deviations from its mean a trait must pile up, to rival each kind of random
#: answers. Even answers to binary items would otherwise always pass for a pile at the mean.
_LEAST_OFFSET = {RANDOM: 0.5, MIDDLING: 0.0}


class Mixture(NamedTuple):
    """Of the attentive class, and then of each careless class."""

    shares: Array
    #: Each row's chance of being in each: (classes, rows).
    chances: Array
    log_likelihood: float


def mix(logs: Array, weights: Array, prior: Array | float = 0.0) -> Mixture:
    """The likeliest shares of classes, given their log-likelihoods of the rows, by EM."""
    top = logs.max(axis=0)
    likelihoods = np.exp((logs - top).clip(min=-200)) * np.isfinite(logs)
    shares = np.append(1, np.full(len(logs) - 1, 0.01))
    for _ in range(200):
        before = shares
        shares = prior + shares * (likelihoods @ (weights / (shares @ likelihoods)))
        shares /= shares.sum()
        if np.abs(shares - before).max() < 2e-6:
            break
    totals = shares @ likelihoods
    return Mixture(shares, shares[:, None] * likelihoods / totals, weights @ (top + np.log(totals)))


@attrs.frozen(eq=False, slots=False)
class StyleFit:
    """One round's model, and what it says of the rows."""

    rows: Rows
    #: The styles that are in the model.
    styles: tuple[str, ...]
    copula: ExtremeCopula
    #: One for each group.
    attentive: Sequence[Attentive]
    scores: Scores
    careless: Careless
    #: Each row's weight, as a chance of being attentive, when the model was fitted.
    trusted: Array

    @property
    def kinds(self) -> list[str]:
        """The style of each careless class."""
        return [kind for kind in self.careless.kinds if kind in self.styles]

    def logs(self, without: str = "") -> Array:
        """Each class's log-likelihood of each row."""
        used = [kind in self.styles and kind != without for kind in self.careless.kinds]
        return np.vstack([self.scores.log_likelihood, self.careless.log_likelihoods[used]])

    @cached_property
    def mixture(self) -> Mixture:
        return mix(self.logs(), self.rows.weights)

    @cached_property
    def by_group(self) -> list[Mixture]:
        if len(self.rows.groups) == 1:
            return [self.mixture]
        parts = zip(self.rows.split(self.logs()), self.rows.split(self.rows.weights), strict=True)
        return [mix(logs, weights, _BORROWED * self.mixture.shares) for logs, weights in parts]

    @cached_property
    def chances(self) -> Array:
        """Each row's chance of being attentive."""
        return np.concatenate([mixture.chances[0] for mixture in self.by_group])

    @cached_property
    def by_strength(self) -> Array:
        """Each doubtful row's derivative of its log odds, as correlations grow in proportion."""
        found, rows = np.zeros(len(self.chances)), self.rows
        doubtful = rows.split(self.chances * (1 - self.chances) > 1e-3)
        parts = zip(self.attentive, rows.split(np.arange(len(found))), doubtful, strict=True)
        for model, places, chosen in parts:
            weaker = attrs.evolve(model, loadings=model.loadings * (1 - _STEP) ** 0.5)
            if (at := places[chosen]).size:
                after = weaker.score(rows.codes[:, at]).log_likelihood
                found[at] = (self.scores.log_likelihood[at] - after) / _STEP
        return found

    @cached_property
    def styled_groups(self) -> list[Pairs]:
        return [attrs.evolve(pairs, copula=self.copula) for pairs in self.rows.groups]

    def refitted(self, chances: Array, without: str = "") -> "StyleFit":
        styles = tuple(style for style in self.styles if style != without)
        factors = [model.loadings.shape[1] for model in self.attentive]
        return _fitted(self.rows, styles, self.copula, factors, self.careless, chances)

    def settled(self) -> "StyleFit":
        fit, weights = self, self.rows.weights
        for _ in range(_MOST_ROUNDS):
            if weights @ np.abs(fit.chances - fit.trusted) < _SETTLED * weights.sum():
                break
            fit = fit.refitted(fit.chances)
        return fit

    def without(self, style: str) -> "StyleFit":
        if style == EXTREMITY:
            return self.refitted(self.trusted, without=style)
        return attrs.evolve(self, styles=tuple(each for each in self.styles if each != style))

    def under(self, latent: Copula) -> "StyleFit":
        """Keep who is careless, and ask the pairs how much extremity the null's copula leaves."""
        if latent == self.copula.latent:
            return self
        rows, copula = self.rows.under(latent), attrs.evolve(self.copula, latent=latent)
        if EXTREMITY in self.styles:
            start = attrs.evolve(copula, sigma=copula.sigma / 2)
            copula = fit_extremity(rows.reweighted(self.chances), start)[0]
            fit = attrs.evolve(self, rows=rows, copula=copula)
            error = variance_error(fit.styled_groups, rows.split(self.chances))
            if copula.sigma**2 > np.sqrt(2 * EVIDENCE) * error:
                return fit
        return attrs.evolve(
            self,
            rows=rows,
            styles=tuple(style for style in self.styles if style != EXTREMITY),
            copula=attrs.evolve(copula, sigma=0.0),
            scores=self.scores._replace(extremity=np.zeros(len(rows.weights))),
        )

    def extended(self, rows: Rows, n_jobs: int) -> "StyleFit":
        """Score the rows of which these are a sample, and take the shares and σ from them all."""
        rows = rows.under(self.copula.latent)
        careless = attrs.evolve(self.careless, codes=rows.codes)
        scores = _scores(rows, self.attentive, n_jobs)
        fit = attrs.evolve(self, rows=rows, scores=scores, careless=careless)
        if EXTREMITY not in self.styles:
            return fit
        return attrs.evolve(fit, copula=fit_extremity(rows.reweighted(fit.chances), self.copula)[0])


def select_styles(rows: Rows) -> StyleFit:
    """Start from every style, and drop the weakest until each that is left has its evidence."""
    rows, scales = rows.under(WORKING_COPULA), rows.scales
    styles = (EXTREMITY, RANDOM, MIDDLING, STRAIGHT) if scales.has_middle else (RANDOM, STRAIGHT)
    factors = [
        count_factors(pairs.square(pairs.rho, 1.0), weights.sum())
        for pairs, weights in zip(rows.groups, rows.split(rows.weights), strict=True)
    ]
    sizes = np.where(scales.rated, scales.sizes, 1)
    careless = Careless(rows.codes, sizes, np.zeros(len(sizes), dtype=bool)).keyed(rows.weights)
    copula = ExtremeCopula(WORKING_COPULA, 0.2, scales.unstyled_sizes)
    fit = _rekeyed(_fitted(rows, styles, copula, factors, careless, np.ones(len(rows.weights))))
    all_attentive = float(rows.weights @ fit.scores.log_likelihood)

    while (fit := fit.settled()).styles:
        simpler = {style: fit.without(style) for style in fit.styles}
        rivals = {style: other.mixture.log_likelihood for style, other in simpler.items()}
        # The model has adapted to the rows that it keeps, which flatters the careless classes.
        for kind in set(fit.kinds):
            rivals[kind] = max(rivals[kind], all_attentive)
        for kind in rivals.keys() & _LEAST_OFFSET:
            rivals[kind] = max(rivals[kind], _huddled(fit, kind))
        weakest = max(rivals, key=rivals.__getitem__)
        if fit.mixture.log_likelihood - rivals[weakest] > EVIDENCE:
            break
        fit = simpler[weakest]
    return fit


def _fitted(
    rows: Rows,
    styles: tuple[str, ...],
    copula: ExtremeCopula,
    factors: Sequence[int],
    careless: Careless,
    trusted: Array,
) -> StyleFit:
    groups = rows.reweighted(trusted)
    if EXTREMITY in styles:
        copula, correlations = fit_extremity(groups, copula)
    else:
        copula, correlations = attrs.evolve(copula, sigma=0.0), [pairs.rho for pairs in groups]
    models = []
    weights = rows.split(rows.weights * trusted)
    for k, (pairs, codes) in enumerate(zip(groups, rows.split(rows.codes), strict=True)):
        _, offsets, by_answer = rows.selective[k]
        matrix = pairs.square(correlations[k] + offsets, 1.0)
        counts = [
            np.bincount(answers + 1, weights[k], size + 1)[1:] * factor[:size]
            for answers, size, factor in zip(codes, careless.sizes, by_answer, strict=True)
        ]
        models.append(Attentive.of(matrix, factors[k], counts, copula.sigma))
    return StyleFit(rows, styles, copula, models, _scores(rows, models), careless, trusted)


def _scores(rows: Rows, models: Sequence[Attentive], n_jobs: int = 1) -> Scores:
    parts = zip(models, rows.split(rows.codes), strict=True)
    return Scores(*np.hstack([model.score(codes, n_jobs) for model, codes in parts]))


def _rekeyed(fit: StyleFit) -> StyleFit:
    """Allow for reverse-keyed items that the file has turned, if its straight lines show them."""
    turned = fit.careless.zigzag(-fit.scores.log_likelihood)
    if turned is None or not (turned := turned.keyed(fit.rows.weights)).has_ends:
        return fit
    other = attrs.evolve(fit, careless=turned)
    # Which items are turned was chosen to fit, at the price of one bit an item.
    price = EVIDENCE + len(turned.sizes) * np.log(2)
    return other if other.mixture.log_likelihood - fit.mixture.log_likelihood > price else fit


def _huddled(fit: StyleFit, kind: str) -> float:
    """The log-likelihood if those who seem to answer at random are honest, and alike in trait.

    A skewed or peaked trait piles them up at one level, where answers are independent too.
    """
    rows = fit.rows
    weights = rows.split(rows.weights * fit.mixture.chances[1 + fit.kinds.index(kind)])
    parts = zip(fit.attentive, rows.split(rows.codes), weights, strict=True)
    models = [model.huddled(codes, own, _LEAST_OFFSET[kind]) for model, codes, own in parts]
    logs = np.vstack([fit.logs(without=kind), _scores(rows, models).log_likelihood])
    return mix(logs, rows.weights).log_likelihood
