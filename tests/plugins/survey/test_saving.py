import csv
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import encompassing as enc
from encompassing_plugins.survey.export import saving
from tests.plugins.reading.helpers import AGREE, EXAMPLES, answers, worded
from tests.plugins.survey.shown import HOSTILE, analysed, hostile

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_names=False, rtol=1e-12, atol=1e-14)


def in_r(script, folder):
    run = subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


@pytest.fixture(scope="module")
def result():
    return analysed(worded(answers(items=3)).mask(np.eye(400, 3, dtype=bool)))


def test_the_files_hold_the_result_unrounded(result, tmp_path):
    copulas = result.best_copulas(n_jobs=1)
    result.save(tmp_path, copulas)
    same(pd.read_csv(tmp_path / "matrix.csv", index_col=0), result.matrix.rho)
    same(pd.read_csv(tmp_path / "matrix_copulas.csv", index_col=0), copulas.rho)
    same(pd.read_csv(tmp_path / "thresholds.csv"), result.matrix.thresholds)
    figures = ["x", "n", "rho", "se", "pvalue", "misfit_high", "kind", "copula", "rho_copula"]
    same(pd.read_csv(tmp_path / "pairs.csv")[figures], copulas.pairs[figures])
    expected = answers(items=3).mask(np.eye(400, 3, dtype=bool))
    same(pd.read_csv(tmp_path / "answers.csv"), expected)
    assert pd.read_csv(tmp_path / "codes.csv").label.tolist() == AGREE * 3


def test_groups_counts_and_weights_follow_the_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "_ANSWERS_AT_ONCE", 1000)
    data = answers(items=3, points=11).rename(columns={"q1": "group"})
    site, counts, weights = ["Zürich, CH", "b"] * 200, [1, 12] * 200, np.linspace(0.1, 3, 400)
    result = analysed(data, group=site, count_column=counts, weights=weights)
    result.save(tmp_path)
    same(
        pd.read_csv(tmp_path / "answers.csv"),
        data.assign(group_=site, count=counts, weight=weights),
    )
    assert (tmp_path / "answers.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    matrices = pd.read_csv(tmp_path / "matrix.csv", index_col=[0, 1])
    same(matrices.loc["b"], result.matrices["b"].rho)
    assert set(pd.read_csv(tmp_path / "thresholds.csv").group) == set(site)


@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_starts_a_formula(tmp_path, separator):
    groups = ["@SUM(A1)", "+1+1", "-1+1", 'a;=1"', "NA", "'NA"]
    data = hostile(groups=np.arange(600) % 6, group_labels=tuple(groups))
    analysed(data, n_resamples=19).save(tmp_path)
    for path in tmp_path.glob("*.csv"):
        text = path.read_text("utf-8-sig")
        cells = {cell for row in csv.reader(text.splitlines(), delimiter=separator) for cell in row}
        assert [cell for cell in cells if re.match(r"\s*([=+@]|-(?![\d.e-]+$))", cell)] == []
        assert "\x1b" not in text
    found = pd.read_csv(tmp_path / "answers.csv")
    assert list(found)[:4] == [*HOSTILE[:3], "'=1+1"]
    assert found.group.nunique() == 6


def test_an_earlier_save_is_replaced_but_no_other_file(result, tmp_path):
    (tmp_path / "answers.csv").write_text("mine")
    with pytest.raises(enc.ParameterError, match="Will not replace"):
        result.save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]

    result.save(tmp_path / "out")
    analysed(answers(items=4)).save(tmp_path / "out")
    again = analysed(enc.read_survey(tmp_path / "out" / "answers.csv"))
    assert len(again.items) == 4
    with pytest.raises(enc.ParameterError, match="it is the input file"):
        again.save(tmp_path / "out")


def test_copulas_must_be_the_results_own(result, tmp_path):
    with pytest.raises(enc.ParameterError, match="best_copulas"):
        result.save(tmp_path, True)


@needs_r
def test_r_reads_hostile_names(tmp_path):
    data = hostile(['say "no",\nplease', "NA", *HOSTILE[2:]])
    result = analysed(data, n_resamples=19)
    result.save(tmp_path)
    script = """m <- as.matrix(read.csv("matrix.csv", row.names = 1, check.names = FALSE))
        cat(identical(rownames(m), colnames(m)), sum(read.csv("answers.csv")), m[1, 2])"""
    same, total, rho = in_r(script, tmp_path).split()
    assert (same, int(total)) == ("TRUE", (result.survey.codes + 1).sum())
    assert float(rho) == pytest.approx(result.pairs.rho[0], abs=1e-6)


@needs_r
def test_the_guides_factor_analysis_runs_in_lavaan(tmp_path):
    if in_r('cat(requireNamespace("lavaan", quietly = TRUE))', tmp_path) != "TRUE":
        pytest.skip("lavaan is not installed")
    result = analysed(enc.read_survey(EXAMPLES / "anes96.csv"))
    result.save(tmp_path / "anes", result.best_copulas(n_jobs=1))
    guide = (EXAMPLES.parent / "guide.md").read_text("utf-8")
    script, printed = re.search(r"```r\n(.*?)```\s*```text\n(.*?)```", guide, re.S).groups()
    assert in_r(script, tmp_path).split() == printed.split()
