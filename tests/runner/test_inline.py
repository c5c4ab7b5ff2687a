"""The chapters that are run ahead of a kernel leave it their figures."""

from polars.testing import assert_frame_equal

from reportlib.cache import CACHE_VARIABLE
from reportlib.config import load_setups
from reportlib.runner.inline import prefetch
from reportlib.runner.plan import plan_reports, read_recipe
from reportlib.sections import population, ranking
from reportlib.sections.deferring import DeferredCharts
from reportlib.sections.prepared import Prepared, building


def test_prefetching_leaves_the_chapters_nothing_to_compute(
    loans, make_settings, tmp_path, monkeypatch
):
    (setup,) = load_setups(make_settings(loans(200, 6), features=["x1", "region"]))
    (planned,) = plan_reports(read_recipe(setup), [])
    portfolio, job, folder = planned.portfolio, planned.job, tmp_path / "cache"
    chapters = (ranking.by_period, population.feature_drift, population.joint_drift)
    with building(Prepared(portfolio, job.cover, job.parameters)), DeferredCharts().collecting():
        fresh = [chapter(portfolio).to_frame() for chapter in chapters]
        monkeypatch.setenv(CACHE_VARIABLE, str(folder))
        prefetch()
        entries = set(folder.iterdir())
        for chapter, figures in zip(chapters, fresh, strict=True):
            assert_frame_equal(chapter(portfolio).to_frame(), figures)
    assert set(folder.iterdir()) == entries
