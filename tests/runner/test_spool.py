import pickle

import polars as pl
from polars.testing import assert_frame_equal

from reportlib.runner.plan import plan_reports, read_recipe
from reportlib.runner.run import read_setups
from reportlib.runner.spool import Spool


def test_rows_stay_in_their_files_until_a_column_is_used(project, tmp_path):
    project.settings(features=["x1", "x2"])
    planned = project.plan()
    path = Spool(tmp_path).write(planned)
    current = pickle.loads(path.read_bytes()).portfolio.current
    assert_frame_equal(current.rows, planned.portfolio.current.rows)
    scan = current.source.select(pl.col("@score")).explain()
    assert f"PROJECT 1/{len(current.columns)} COLUMNS" in scan

    for rows in tmp_path.glob("*.arrow"):
        rows.unlink()
    portfolio = pickle.loads(path.read_bytes()).portfolio
    assert (portfolio.current.n, portfolio.digest) == (200, planned.portfolio.digest)


def test_reports_share_the_file_of_a_period(project, tmp_path):
    spool = Spool(tmp_path)
    (setup,) = read_setups(project.config, [])
    for planned in plan_reports(read_recipe(setup), ["all"]):
        spool.write(planned)
    assert len(list(tmp_path.glob("*.arrow"))) == 4  # the reference and three periods
