"""Time each public function, notebook and command on a small and a large book.

    python benchmarks/interfaces.py [functions] [notebooks] [commands] [--only WORD] [--rows N]

Functions that take counts get 10 grades with a small book, and 250 with a large one.
"""

import argparse
import tempfile
import time
import tomllib
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from loan_book import write_book
from matplotlib import pyplot
from whole_job import BIN, cost

import reportlib as rl
from reportlib.data import roles

SIZES = (12_000, 1_000_000)
MANY_ROWS = 100_000

# What each notebook's model sets, beside the book's own settings.
PD = 'target = "y"\nscore = "pd"\noutcome_months = 6\n'
AMOUNT = 'target = "realised"\nscore = "estimate"\noutcome_months = 6\nexposure = "exposure"\n'
NOTEBOOKS = {
    "validation": PD,
    "monitoring": PD + 'notebook = "monitoring"\n',
    "comparison": PD + 'notebook = "comparison"\nchallengers = ["challenger"]\n',
    "scorecard": PD.replace('"pd"', '"points"')
    + 'decision = "approved"\ncutoff = 520\nscaling = { points = 600, odds = 50, pdo = 20 }\n'
    + 'bins = { x0 = [-1, 0, 1] }\nprotected = { group = "a" }\n',
    "lgd": AMOUNT + 'kind = "lgd"\n',
    "ccf": AMOUNT + 'kind = "ccf"\n',
    "lifetime": 'kind = "lifetime_pd"\nevent_date = "defaulted"\n'
    + 'horizons = { 6 = "pd", 12 = "pd_12"}\n',
}


def with_every_column(book):
    """The book, with the columns that the other kinds of model read."""
    rng, pd, size = np.random.default_rng(0), book["pd"].to_numpy(), book.height
    points = 600 + 20 * np.log2((1 - pd) / pd / 50)
    estimate = 0.2 + 0.6 * np.sqrt(pd)
    is_late = (book["y"].to_numpy() == 0) & (rng.random(size) < pd)
    days = pl.Series(rng.integers(1, 175, size) + 190 * is_late)
    return book.with_columns(
        challenger=pd * rng.uniform(0.5, 1, size),
        points=points.round(),
        approved=(points.round() > 520) ^ (rng.random(size) < 0.02),
        group=pl.Series(["a", "b"])[rng.integers(2, size=size)],
        estimate=estimate,
        realised=rng.beta(estimate, 1 - estimate),
        exposure=rng.lognormal(8, 1, size),
        pd_12=1 - (1 - pd) ** 2,
        defaulted=pl.when((pl.col("y") == 1) | pl.Series(is_late)).then(
            pl.col("month") + pl.duration(days=days)
        ),
    )


def calls(arguments, *names):
    for name in names:
        yield name, partial(getattr(rl, name), *arguments)


def row_functions(book):
    y, pd, month, x = book["y"], book["pd"], book["month"], book["x0"]
    grade = (pd.rank() * 10 // (book.height + 1)).cast(pl.Int64)
    customer = np.arange(book.height) % (book.height // 24)
    yield from calls((y, pd), "auc", "gini", "ks", "lift", "delong", "ranking_curve")
    yield from calls((y, pd), "brier", "brier_skill", "spiegelhalter_test", "mean_gap")
    yield from calls((y, pd), "calibration_line", "recalibrate", "effective_counts")
    yield from calls((y, pd, month), "gini_by_period", "lift_by_period")
    yield from calls((y, pd, x), "delong_test")
    yield from calls((y, grade, 0.8), "ecb_auc_test")
    yield from calls((grade, month), "ecb_pooled_score")
    yield from calls((y, grade), "iv")
    yield from calls((x,), "fit_bins")
    yield from calls((pd[: book.height // 4], pd[book.height // 4 :]), "psi")
    yield from calls((grade, grade.shuffle(0), range(10)), "migration_matrix")
    yield from calls((y, pd, 1000, 0.45), "expected_loss_gap")
    yield from calls((pd, 0.45, "corporate"), "risk_weight")
    yield from calls((book["realised"], book["estimate"]), "t_test", "gauc")
    for name, call in calls((y, pd), "delong", "effective_counts", "calibration_line"):
        yield f"{name}, clustered", partial(call, cluster=customer)
    yield from calls([rl.delong(y, score, cluster=customer) for score in (pd, x)], "compare_aucs")
    yield "rating_process", lambda: rl.rating_process(outdated=x > 2, override=x < -2, y=y, pd=pd)
    yield "BootstrapGini", lambda: rl.BootstrapGini().fit(y, pd)
    yield "AUCStability", lambda: rl.AUCStability().fit(y, pd, month)


def count_functions(book):
    grades = 10 if book.height < MANY_ROWS else 250
    rng, n = np.random.default_rng(0), np.full(grades, book.height // grades)
    pd = np.geomspace(0.002, 0.2, grades)
    defaults, later = rng.binomial(n, pd), rng.poisson(n)
    matrix = rng.poisson(book.height / grades**2, (grades, grades))
    whole = defaults.sum(), n.sum(), pd.mean()
    yield from calls(whole, "jeffreys_test", "binomial_z_test")
    yield from calls(whole[:2], "jeffreys_interval")
    yield "binomial_test", partial(rl.binomial_test, *whole, rho=0.12)
    yield "critical_defaults", partial(rl.critical_defaults, *whole[1:], rho=0.12)
    yield "default_correlation", partial(rl.default_correlation, 0.01, rho=0.12)
    yield "pluto_tasche", partial(rl.pluto_tasche, defaults, n, rho=0.12)
    yield from calls((defaults, n, pd), "hosmer_lemeshow_test")
    yield from calls((defaults[:9], n[:9], pd[:9]), "normal_test", "four_colour_test")
    for name, call in calls((defaults[-2:], n[-2:]), "heterogeneity_test", "homogeneity_test"):
        yield name, partial(call, exact=True)
    yield from calls((later,), "concentration")
    yield from calls((n, later), "concentration_test", "psi_from_counts")
    yield from calls((n, later), "psi_p_value", "psi_critical_value")
    yield from calls((matrix, "upgrades"), "migration_bandwidth")
    yield from calls((matrix,), "migration_z_tests")


def frame_functions(book, features):
    early, late = book[: book.height // 4], book[book.height // 4 :]
    frames = {"reference": early, "current": late, "features": features, "period": "month"}
    scored = frames | {"target": "y", "score": "pd"}
    yield "feature_power", partial(rl.feature_power, book.select(features), book["y"])
    yield "univariate_drift", partial(rl.univariate_drift, **frames)
    yield "multivariate_drift", partial(rl.multivariate_drift, **frames)
    yield "explain_change", partial(rl.explain_change, **scored)
    estimate = partial(rl.estimate_performance, **scored)
    for method in ("constant", "drift_signal", "cbpe", "pape", "auto"):
        yield f"estimate_performance, {method}", partial(estimate, method=method)
    dates = {"event_date": "defaulted", "outcome_months": 6, "outcomes_as_of": book["month"].max()}
    yield "estimate_performance, early_outcomes", partial(estimate, **dates)

    ginis = rl.gini_by_period(book["y"], book["pd"], book["month"])
    stability = rl.AUCStability().fit(book["y"], book["pd"], book["month"])
    yield from calls((ginis["period"], [ginis["gini"]], ginis["count"]), "plot_metric_by_period")
    yield from calls((stability,), "plot_auc_stability")
    yield from calls(({"A": stability, "B": stability},), "plot_stability_comparison")
    yield from calls((estimate(method="cbpe", features=()),), "plot_estimated_performance")


def report_functions(book, settings):
    """`run` is timed as its command. `judge` and `finding` are what `judge_figure` calls."""
    model = tomllib.loads(settings.read_text(encoding="utf-8"))["models"]["book"]
    del model["data"]
    yield "validate", partial(rl.validate, book, **model)
    yield "open_portfolio", partial(rl.open_portfolio, settings)
    portfolio = rl.open_portfolio(settings)
    limits = {"title": "Mean", "amber": 0.1, "red": 0.2}
    yield "judge_figure", partial(rl.judge_figure, portfolio, "mean", 0.05, 0.01, **limits)
    estimate = rl.jackknifed(lambda _, risk, weight: np.average(risk, weights=weight))
    yield "jackknifed", partial(estimate, portfolio.reference.tested, roles.SCORE)


def time_functions(book, settings, is_wanted):
    """The second call's time, since the first pays for imports."""
    features = [name for name in book.columns if name[1:].isdigit()]
    for name, call in chain(
        row_functions(book),
        count_functions(book),
        frame_functions(book, features),
        report_functions(book, settings),
    ):
        if is_wanted(name):
            call()
            start = time.perf_counter()
            call()
            yield f"`{name}`", time.perf_counter() - start
            pyplot.close("all")


def time_notebooks(book, settings, is_wanted):
    """`reportlib run` from cold for each notebook, and then the paper on those reports."""
    folder = settings.parent
    lines = settings.read_text(encoding="utf-8").splitlines(keepends=True)[1:]
    shared = "".join(line for line in lines if line not in PD)
    book.write_parquet(folder / "book.parquet")
    models = folder / "models.toml"
    tables = (f"[models.{name}]\n{shared}{own}" for name, own in NOTEBOOKS.items())
    models.write_text("\n".join(tables), encoding="utf-8")
    out = folder / "notebooks"
    for name in filter(is_wanted, NOTEBOOKS):
        command = BIN / "reportlib", "run", models, "--model", name, "--out", out
        yield f"Notebook `{name}`", cost(*command, cache=folder / f"cache_{name}").seconds
    if out.exists() and is_wanted("committee"):
        command = BIN / "reportlib", "committee", out, "--out", folder / "committee.pdf"
        yield "Notebook `committee`", cost(*command).seconds


def time_commands(book, settings, is_wanted):
    """Each works on what those before it left, so `run` and `rerun` are never left out."""
    folder = settings.parent
    book.write_csv(folder / "book.csv")
    first, second = (folder / "out" / "book" / "2016-12" / name for name in ("v1", "v2"))
    commands = {
        "init": [folder / "book.csv", "--out", folder / "proposed.toml"],
        "check": [settings],
        "run": [settings, "--out", folder / "out"],
        "rerun": [first, "--set", "policy.psi.amber=0.05"],
        "diff": [first, second, "--html", folder / "diff.html"],
        "verify": [first],
        "verify --recompute": [first],
        "bundle": [folder / "out", "--out", folder / "reports.zip"],
        "committee": [folder / "out", "--out", folder / "committee.html"],
        "notebook": ["--config", settings],
        "reopen": [first, "--out", folder / "reopened"],
    }
    if book.height < MANY_ROWS:  # it makes its own data
        commands["demo"] = ["--out", folder / "demo"]
    for name, arguments in commands.items():
        if is_wanted(name) or name in ("run", "rerun"):
            command = BIN / "reportlib", *name.split(), *arguments
            yield f"`reportlib {name}`", cost(*command, cache=folder / "cache").seconds


PARTS = {"functions": time_functions, "notebooks": time_notebooks, "commands": time_commands}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--only", nargs="+", default=[""], help="time the names with these words")
    parser.add_argument("--rows", nargs="+", type=int, default=SIZES)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"There is no part {unknown.pop()!r}.")

    def is_wanted(name):
        return any(word in name for word in options.only)

    times = {}
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as scratch:
            settings = write_book(Path(scratch), rows=rows, seed=1)
            book = with_every_column(pl.read_parquet(Path(scratch, "book.parquet")))
            for part in options.parts or PARTS:
                for name, seconds in PARTS[part](book, settings, is_wanted):
                    times.setdefault(name, {})[rows] = f"{1000 * seconds:,.1f}"
    print(f"| Milliseconds | {' | '.join(f'{rows:,} rows' for rows in options.rows)} |")
    print("|---|" + "--:|" * len(options.rows))
    for name, spent in times.items():
        print(f"| {name} | {' | '.join(spent.get(rows, '') for rows in options.rows)} |")


if __name__ == "__main__":
    main()
