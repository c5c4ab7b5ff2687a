"""What a new user meets in the public functions: results, figures and likely mistakes."""

import inspect
import re
from typing import Self

import nbformat
import numpy as np
import polars as pl
import pytest
from matplotlib import pyplot as plt
from nbclient import NotebookClient

import reportlib as rl
from reportlib.render.markup.html_blocks import read_html

RANDOM = np.random.default_rng(0)
SCORE = RANDOM.beta(2, 8, 900)
Y, MONTH = RANDOM.random(900) < SCORE, np.repeat([1, 2, 3], 300)
ROWS = pl.DataFrame({"y": Y, "score": SCORE, "month": MONTH, "x": RANDOM.normal(size=900)})
GRADES = [1, 4, 9], [100, 100, 100], [0.01, 0.03, 0.1]

# For each function that gives an object: a call, and a figure that it must show.
RESULTS = {
    "AUCStability": (lambda f: f().fit(Y, SCORE, MONTH), "stability_score_"),
    "BootstrapGini": (lambda f: f(20).fit(Y, SCORE), "gini_"),
    "binomial_test": (lambda f: f(3, 100, 0.02), "p_value"),
    "binomial_z_test": (lambda f: f(3, 100, 0.02), "p_value"),
    "calibration_line": (lambda f: f(Y, SCORE), "slope"),
    "compare_aucs": (lambda f: f(rl.delong(Y, SCORE), rl.delong(Y, ROWS["x"])), "gap"),
    "concentration": (lambda f: f([5, 3, 1]), "hhi"),
    "delong": (lambda f: f(Y, SCORE, cluster=np.arange(900) // 2), "gini"),
    "delong_test": (lambda f: f(Y, SCORE, ROWS["x"]), "p_value"),
    "ecb_auc_test": (lambda f: f(Y, SCORE, 0.7), "statistic"),
    "expected_loss_gap": (lambda f: f(Y, SCORE, 1000, 0.45), "gap"),
    "fit_bins": (lambda f: f(SCORE, n_bins=50), None),
    "four_colour_test": (lambda f: f(*GRADES), "p_value"),
    "gauc": (lambda f: f(ROWS["x"], SCORE), "gauc"),
    "heterogeneity_test": (lambda f: f([1, 9], [100, 100]), "z"),
    "homogeneity_test": (lambda f: f([1, 9], [100, 100]), "z"),
    "hosmer_lemeshow_test": (lambda f: f(*GRADES), "statistic"),
    "jeffreys_test": (lambda f: f(3, 100, 0.02), "p_value"),
    "mean_gap": (lambda f: f(Y, SCORE), "gap"),
    "migration_z_tests": (lambda f: f(np.arange(400).reshape(20, 20)), "smallest_p_value"),
    "normal_test": (lambda f: f(*GRADES), "z"),
    "rating_process": (lambda f: f(outdated=Y, override=SCORE > 0.3, pd=SCORE), "after"),
    "recalibrate": (lambda f: f(Y, SCORE), "intercept"),
    "spiegelhalter_test": (lambda f: f(Y, SCORE), "z"),
    "t_test": (lambda f: f(Y, SCORE), "p_value"),
}


def estimate(current=ROWS, **options):
    return rl.estimate_performance(
        ROWS, current, **{"target": "y", "score": "score", "period": "month"} | options
    )


def drift(**options):
    return rl.multivariate_drift(ROWS, ROWS, **{"features": ["x"], "period": "month"} | options)


def test_every_statistic_that_gives_an_object_is_listed():
    def gives_object(public):
        given = inspect.signature(getattr(public, "fit", public)).return_annotation
        return given is Self or given.__module__.startswith("reportlib")

    statistics = [
        public
        for public in (getattr(rl, name) for name in rl.__all__)
        if public.__module__.split(".")[1] in ("metrics", "drift", "estimation")
    ]
    assert {public.__name__ for public in statistics if gives_object(public)} == set(RESULTS)


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_shows_its_key_figures(name):
    call, figure = RESULTS[name]
    result = call(getattr(rl, name))
    text, html = repr(result), result._repr_html_()
    assert len(text) < 400 and not re.search(r"0x|array|np\.|\n|\.\d{8}", text)
    assert len(read_html(html)) == 1  # a report prints it as one table
    if figure:
        shown = re.search(rf"\b{figure}=([^,)]+)", text)[1]
        assert float(shown) == pytest.approx(getattr(result, figure), rel=1e-3)
        assert f"<td>{figure}</td><td>{shown}</td>" in html


def test_before_a_fit_the_settings_are_shown():
    assert repr(rl.BootstrapGini()) == "BootstrapGini(n_iter=500, ci_level=95, seed=42)"


def test_a_label_stays_text():
    assert "&lt;b&gt;" in rl.fit_bins(["<b>"] * 99)._repr_html_()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: rl.gini(ROWS, "score"), r'y must be one column.*frame\["name"\]'),
        (lambda: rl.delong(Y, SCORE, cluster="id"), r'cluster must be one.*frame\["name"\]'),
        (lambda: rl.gini(Y, np.c_[1 - SCORE, SCORE]), "predict_proba"),
        (lambda: rl.gini_by_period(Y, SCORE, None), "periods must be one column.*is None"),
        (lambda: rl.compare_aucs(0.7, 0.6), "two results of delong"),
        (lambda: rl.BootstrapGini(Y, SCORE), "n_iter must be.* of type ndarray"),
        (lambda: rl.jeffreys_test(*GRADES), "call it for each group"),
        (lambda: rl.psi(SCORE, SCORE, special=-9), "special must list codes"),
        (lambda: rl.feature_power(ROWS, Y, special=[-9]), "special must map columns"),
        (lambda: rl.plot_metric_by_period(MONTH, ROWS["x"], MONTH), "in brackets"),
        (lambda: rl.plot_estimated_performance(ROWS), "table that estimate_performance returns"),
        (lambda: rl.plot_estimated_performance(pl.concat([estimate()] * 2)), "a period twice"),
        (lambda: drift(period=None), "add a column that has one value"),
        (lambda: drift(period=MONTH), "period must be the name of a column"),
        (lambda: drift(weight=ROWS["score"]), "weight must be the name of a column"),
        (lambda: drift(features=ROWS["x"]), "features must list names"),
        (lambda: drift(seed=None), "seed must be a whole number"),
        (lambda: estimate(target=Y), "target must be the name of a column"),
        (lambda: estimate(features=ROWS.select("x")), "features must list names"),
        (lambda: estimate(metrics=None), "metrics must list names"),
    ],
)
def test_a_likely_mistake_gets_a_plain_message(mistake, message):
    with pytest.raises(rl.InputError, match=message):
        mistake()
    assert not plt.get_fignums()


def test_the_estimates_are_drawn_with_bands_realised_values_and_the_reference():
    current = ROWS.with_columns(y=pl.when(pl.int_range(900) < 899).then("y"))
    estimates = estimate(current, metrics=["gini", "event_rate"])
    figure = rl.plot_estimated_performance(estimates)
    assert plt.gcf() is figure
    assert [axes.get_ylabel() for axes in figure.axes] == ["Gini", "Event rate"]
    realised, estimated, reference = (line.get_ydata() for line in figure.axes[0].lines)
    ginis = estimates.filter(metric="gini")
    known = rl.gini_by_period(Y, SCORE, MONTH)["gini"][:2]
    np.testing.assert_allclose(realised, [*known, np.nan])
    np.testing.assert_allclose(estimated, ginis["estimate"])
    np.testing.assert_allclose(reference, rl.gini(Y, SCORE))
    band = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {*ginis["lower"], *ginis["upper"]}


def test_a_notebook_cell_shows_a_figure_once_and_keeps_none():
    plot = "rl.plot_metric_by_period([1, 2], [[0.5, 0.4]], [90, 80])"
    sources = [
        f"import reportlib as rl\n{plot}",
        f"figure = {plot}",
        f"import matplotlib.pyplot as plt\n{plot}\nplt.show()",
        f"display({plot})",
        "plt.plot([1, 2]);",
        "plt.get_fignums()",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    *drawn, last = NotebookClient(notebook, kernel_name="python3").execute().cells
    for cell in drawn:
        (output,) = cell.outputs
        assert {"image/svg+xml", "image/png"} & set(output.data)
    assert last.outputs[0].data["text/plain"] == "[]"
