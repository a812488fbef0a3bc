import numpy as np
import pytest

import encompassing as enc
from encompassing_plugins.data.survey import Skipped
from tests.plugins.displays import (
    Page,
    assert_in_order,
    assert_says_without_gaps,
    assert_self_contained,
)
from tests.plugins.reading.helpers import INPUTS, answers
from tests.plugins.survey.shown import HOSTILE, analysed, hostile


def reported(data, folder, **options):
    analysed(data, n_resamples=19, **options).report(folder / "report.html", n_jobs=1)
    return (folder / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    skipped = tuple(Skipped(f"<b>column {j}</b>", "free text") for j in range(40))
    survey = hostile(skipped=skipped, design_columns=("<i>psu",))
    return reported(survey, tmp_path_factory.mktemp("report"))


def test_the_conclusion_leads_and_the_methods_close(html):
    parts = [
        "Latent normality is rejected",
        "Not used: <i>psu",
        "How large",
        "Does it matter",
        "Share of misfit",
        "Best copula",
        "no table can test",
        "Where the misfit lies",
        "How the file was read",
        "<b>column 39</b>",
        f"encompassing {enc.__version__} with seed 1",
        "Westfall, P. H.",
    ]
    assert_in_order(html, parts)


def test_nothing_is_loaded_from_outside(html):
    assert_self_contained(html, pictures=6)


def test_names_stay_text_in_the_page_and_its_pictures(html):
    page = Page(html)
    assert not page.tags & {"script", "b", "i"}
    for name in HOSTILE:
        for text in (page.text, page.pictures[0], page.pictures[3]):
            assert name.replace("\x1b", "\\x1b") in text


@pytest.mark.parametrize(
    ("data", "options", "said"),
    [
        (answers(items=2), {}, "Polychoric correlation"),
        (answers(items=2, points=2), {}, "These data cannot test latent normality."),
        (answers(points=2), {}, "three-way tables"),
        (answers(items=3), {"weights": np.linspace(1, 2, 400)}, "with their sampling weights"),
        (enc.read_survey(INPUTS / "no_overlap.csv"), {}, "1 pair: nobody answered both"),
    ],
)
def test_awkward_surveys_get_a_report(tmp_path, data, options, said):
    assert_says_without_gaps(reported(data, tmp_path, **options), said)
