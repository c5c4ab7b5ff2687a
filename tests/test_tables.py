from reportlib.checks import Gap, Rule, judge
from reportlib.config import Limit, Policy
from reportlib.results import Measure
from reportlib.tables import MAX_BODY_ROWS, table

COLUMNS = [("Row", "count"), ("Status", "light")]


def rows(count, red=()):
    rule = Rule(Limit(amber=0.1, red=0.2))
    return [
        [k, judge(Measure(f"m{k}"), Gap(float(k in red)), rule, Policy())] for k in range(count)
    ]


def numbers(blocks):
    return [row[0] for row in blocks[0].rows]


def test_a_short_table_stands_once():
    part = table("T", COLUMNS, rows(MAX_BODY_ROWS))
    assert (len(numbers(part.blocks)), part.details) == (MAX_BODY_ROWS, [])


def test_a_long_table_keeps_its_worst_and_its_emphasised_rows():
    part = table("T", COLUMNS, rows(40, red=[25, 30]), strong=[-1])
    assert numbers(part.blocks)[-3:] == [25, 30, 39]
    assert part.blocks[0].strong == (MAX_BODY_ROWS - 1,)
    assert numbers(part.details) == list(range(40))


def test_a_long_history_keeps_its_first_and_latest_rows():
    part = table("T", COLUMNS, rows(40, red=[5]), keep="latest")
    assert numbers(part.blocks) == [0, *range(28, 40)]


def test_evidence_moves_to_the_body_with_a_raised_light():
    assert not table("T", COLUMNS, rows(3), placement="body_if_raised").blocks
    assert table("T", COLUMNS, rows(3, red=[1]), placement="body_if_raised").blocks


def test_a_scale_stands_whole_up_to_its_length_and_is_then_cut_in_the_given_order():
    assert not table("T", COLUMNS, rows(40), whole_up_to=40).details
    part = table("T", COLUMNS, rows(41), keep=range(40, -1, -2), whole_up_to=40)
    assert numbers(part.blocks) == list(range(16, 41, 2))


def test_a_table_without_rows_is_left_out():
    assert not table("T", COLUMNS, [], strong=[-1]).blocks
