import random

import pytest

from reportlib.errors import ReportError
from reportlib.render.markup.formulas import read_formula
from reportlib.render.markup.prose import read_commentary, read_markdown
from reportlib.render.parts import Equation, Paragraph, plain, read_table_cell


def spans(source):
    (paragraph,) = read_markdown(source)
    return paragraph.spans


@pytest.mark.parametrize(
    "text",
    ["$5m to $7m", "$5-$7", "US$5 and A$ 7", "5$ or 7$", "$ 5 and $ 7", "($5m) in US$", "$5/$m"],
)
def test_amounts_of_money_are_not_formulas(text):
    assert plain(spans(text)) == text


@pytest.mark.parametrize("read", [read_markdown, read_commentary])
@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("PD*LGD*EAD", "PD*LGD*EAD"),
        ("**EL = PD*LGD*EAD**", "EL = PD*LGD*EAD"),
        ("2*(1-PD)*3 and x**2 + y**2", "2*(1-PD)*3 and x**2 + y**2"),
        ("**Step**2 is *done*", "Step2 is done"),
        ("Fine.<!-- a\nprivate note -->", "Fine."),
        ("<!-- a\n\nprivate note -->\nFine.", "Fine."),
        ("Fine.\n\n<!-- never closed\n\nprivate", "Fine."),
        ("Write `<!-- this -->`", "Write <!-- this -->"),
        ("The <model> has PD <5% and Gini >0.4", "The <model> has PD <5% and Gini >0.4"),
    ],
)
def test_words_are_printed_as_they_were_meant(read, source, text):
    (paragraph,) = read(source)
    assert plain(paragraph.spans) == text


def test_html_in_a_cell_is_followed_as_in_jupyter():
    shown = spans("10<sup>5</sup> <b>very *large*</b><br><font color=red>x</font>")
    assert plain(shown) == "10⁵ very large\nx"
    assert [span.text for span in shown if span.bold] == ["very ", "large"]
    title, note = read_markdown('<h2>Limits</h2>\n<div class="alert"><b>Note:</b> a &lt; b</div>')
    assert (title.level, title.text, plain(note.spans)) == (2, "Limits", "Note: a < b")


@pytest.mark.parametrize("text", ["<b>raw</b> <script>x</script>", "> 5% of loans are late"])
def test_commentary_stays_text(text):
    (paragraph,) = read_commentary(text)
    assert plain(paragraph.spans) == text


def test_emphasis_between_two_amounts_is_kept():
    assert [span.text for span in spans("$5m to *about* $7m") if span.italic] == ["about"]


@pytest.mark.parametrize(
    ("source", "tex"),
    [
        ("of $a_1 * b_1 * c$.", "a_1 * b_1 * c"),
        ("$5m, where $2x$ holds", "2x"),
        (r"$ \alpha $", r"\alpha"),
        ("the $n$th row", "n"),
        ("$1 - pd$", "1 - pd"),
    ],
)
def test_formulas_in_a_line(source, tex):
    assert [span.formula.tex for span in spans(source) if span.formula] == [tex]


def test_a_displayed_formula_cuts_its_paragraph():
    parts = read_markdown("So $$x = 1$$ holds.")
    assert [type(part) for part in parts] == [Paragraph, Equation, Paragraph]


def test_only_links_to_the_web_or_to_mail_are_kept():
    source = "[a](https://example.org) [b](javascript:alert(1)) [c](../my/file) [d](mailto:x@y.z)"
    assert [span.link for span in spans(source) if span.link] == [
        "https://example.org",
        "mailto:x@y.z",
    ]


@pytest.mark.parametrize(
    "tex",
    [
        r"\hat{p}_i \le \sqrt[3]{\bar{x}} \cdot \overline{AB} + f'(x)",
        r"\sum_{i=1}^n \int_0^1 \lim_{x \to 0} \left( \frac{a}{b} \right) \binom{n}{k}",
        r"\begin{cases} 1 & x > 0 \\ 0 & \text{else} \end{cases}",
        r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} \mathbf{x} \mathbb{E} \operatorname{sd}",
        r"\begin{align} a &= b \\ c &= d \end{align}",
        r"\begin{equation} \underbrace{a}_{b} \boxed{x} \{1\} 5\% \quad \& \end{equation}",
        r'\text{") + panic() + ("} \# "',
    ],
)
def test_tex_that_validators_write(tex):
    formula = read_formula(tex, display=True)
    assert formula.picture.width > 20 and 0 < formula.depth < formula.picture.height


def test_a_formula_knows_how_far_it_reaches_below_the_line():
    assert read_formula("x").depth < read_formula("y").depth < read_formula(r"\frac{x}{y}").depth


def test_any_markdown_gives_parts_or_a_named_error():
    rng = random.Random(0)
    bits = [*"$${}^_&|*`-#>x1 \n", r"\frac", r"\left(", r"\\", r"\begin{matrix}", r"\end{matrix}"]
    read = 0
    for _ in range(300):
        try:
            read_markdown("$" + "".join(rng.choices(bits, k=rng.randint(1, 8))) + "$")
            read += 1
        except ReportError as error:
            assert "formula" in str(error)
    assert read > 100


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("1,200.5", (1200.5,)), ("−2.5%", (-0.025,)), ("007", ()), ("1,5", ()), ("1" * 18, ())],
)
def test_a_cell_is_a_number_only_if_it_plainly_is_one(text, numbers):
    assert read_table_cell(text).numbers == numbers
