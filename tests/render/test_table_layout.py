import random

from fontTools.ttLib import TTFont

from reportlib import theme
from reportlib.render.parts import TableCell, TablePart
from reportlib.render.pictures import PAGE_WIDTH
from reportlib.render.table_layout import panels, split_long_words


def test_pieces_add_up_to_the_text():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices("abc_/.,- \n", [9, 9, 9, 1, 1, 1, 1, 1, 0.3, 0.1], k=90))
        assert "".join(split_long_words(text)) == text
        assert max(len(word) for piece in split_long_words(text) for word in piece.split()) <= 20


def test_panels_hold_every_column_and_no_number_wraps():
    with TTFont(theme.FONTS / "SourceSans3-Semibold.ttf") as font:
        ems = {chr(code): font["hmtx"][name][0] / 1000 for code, name in font.getBestCmap().items()}
    rng = random.Random(0)
    for count in range(1, 40):
        numbers = [10 ** rng.uniform(0, 12) for _ in range(count - 1)]
        row = [
            TableCell("word " * rng.randint(1, 40)),
            *(TableCell(f"{n:,.1f}", (n,)) for n in numbers),
        ]
        found = panels(
            TablePart([TableCell("A title")] * count, [row], ["left"] + ["right"] * (count - 1))
        )
        assert [at for panel in found for at in panel.columns[1:]] == list(range(1, count))
        for panel in found:
            assert panel.columns[0] == 0 and panel.size >= 7.5
            assert sum(panel.widths) <= PAGE_WIDTH + 1e-6
            for at, width in zip(panel.columns[1:], panel.widths[1:], strict=True):
                assert sum(map(ems.get, row[at].text)) * panel.size + 8 <= width
