import subprocess
import sys
from pathlib import Path

import nbformat

TOUR = Path(__file__).parents[2] / "notebooks" / "metrics_tour.ipynb"


def test_the_tour_runs_and_shows_its_charts(tmp_path):
    executed = tmp_path / "tour.ipynb"
    subprocess.run([sys.executable, "-m", "papermill", TOUR, executed], check=True, timeout=300)
    cells = [cell for cell in nbformat.read(executed, 4).cells if cell.cell_type == "code"]
    outputs = [output for cell in cells for output in cell.outputs]
    assert sum("image/svg+xml" in output.get("data", {}) for output in outputs) == 3
    assert all(output.get("name") != "stderr" for output in outputs)
    assert all(cell.outputs for cell in cells[1:])
