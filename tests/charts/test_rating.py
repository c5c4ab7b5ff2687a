import numpy as np

from reportlib.charts.rating import grade_shares, migration_map


def test_the_map_prints_each_filled_cell_in_its_place():
    shares = np.array([[0.9, 0, 0.1, 0, 0], [0, 0.75, 0, 0, 0.25]])
    (axes,) = migration_map(["A", "B"], ["A", "B"], ["Event", "No grade", "Left"], shares).axes
    cells = {text.get_position(): text.get_text() for text in axes.texts}
    assert cells == {(0, 0): "90.0", (2, 0): "10.0", (1, 1): "75.0", (4, 1): "25.0"}


def test_shares_keep_the_order_of_the_scale():
    (axes,) = grade_shares(["R2", "R10"], {"2024": np.array([0.7, 0.3])}).axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["R2", "R10"]
    assert axes.patches[0].get_data().values[::2].tolist() == [0.7, 0.3]
