import html
import json
import re
from html.parser import HTMLParser

import pytest
from hostile import MARKUP, PNG
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.pages import markup
from autograder.pages.markup import Sanitiser
from autograder.pages.maths import definitions_in
from autograder.pages.notebook import shown_cells
from autograder.records import Cell, Notebook

PICTURE = f"data:image/png;base64,{PNG}"


class Inert(HTMLParser):
    """Fails on anything that could run, fetch, or pass for a part of the page."""

    def handle_starttag(self, tag, attributes):
        assert tag not in {"script", "style", "iframe", "svg", "form", "input", "link", "meta"}
        assert tag not in {"object", "embed", "base", "video", "textarea"}
        for name, value in attributes:
            assert not name.startswith("on") and name not in {"id", "name", "srcset"}
            assert name != "href" or (tag == "a" and value.startswith(("http", "mailto:")))
            assert name != "src" or value.startswith("data:image/")
            assert name != "style" or not value or value.startswith("text-align")
            assert name != "class" or value in ("", "alert")


@pytest.mark.parametrize("text", MARKUP)
def test_hostile_markup_is_made_inert(text):
    Inert().feed(Sanitiser().markdown(text))
    Inert().feed(Sanitiser().html(text))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*MARKUP, "$", "`", '<a title="', '">', "<math>", "\n\n", "<!--"])))
def test_so_is_any_mixture_of_it(pieces):
    Inert().feed(Sanitiser().markdown("".join(pieces)))


@pytest.mark.parametrize(
    "text, expected",
    [
        ("$a_1 * b_1 * c$", "<msub><mi>b</mi><mn>1</mn></msub>"),
        ("$a<b$", "<mo>&lt;</mo>"),
        ("So\n$$\na\n- b\n$$\nholds", 'display="block"'),
        ("| x |\n|---|\n| $|a|$ |", "<td><math"),
        (r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$", "<mtable"),
        (r"\begin{equation} a \end{equation}", 'display="block"'),
        (r"$\mathbf{AB} \boldsymbol\mu$", "𝐀"),
        (r"$\mathcal N$", "𝒩"),
        (r"$\arg\min_k$", "<mo>arg</mo>"),
        (r"$\big\lVert x \big\rVert$", "‖</mo><mi>x"),
        (r"$a \not= b \not< c$", "<mo>≠</mo><mi>b</mi><mo>≮</mo>"),
        (r"$\bar x$", '<mover accent="true"><mi>x</mi><mo stretchy="false">¯'),
        (r"$\overline{xy}$", '<mrow class="overline">'),
        (f"![](data:image/jpg;base64,{'A' * 64}\n{'B' * 64})", f"jpeg;base64,{'A' * 64}B"),
        ("`$x$`", "<code>$x$</code>"),
        ("```\n$x$\n```", "<code>$x$\n</code>"),
        (r"\$5 and \$6", "$5 and $6"),
        ("$5\n\nand $6", "<p>$5</p>"),
        (r"$\left( a$", r"<code>\left( a</code>"),
    ],
)
def test_mathematics_is_found_as_jupyter_finds_it(text, expected):
    assert expected in Sanitiser().markdown(text)


def test_only_the_authors_macros_expand_and_only_so_far():
    defined = r"$\newcommand{\R}{\mathbb{R}} \newcommand{\twice}[1]{#1#1}$"
    safe = Sanitiser(definitions=definitions_in([defined]))
    assert "ℝ" in safe.markdown(r"$\R$")
    assert "<code>" not in safe.markdown(defined)
    assert "<code>" in safe.markdown("$" + r"\twice{" * 12 + "x" + "}" * 12 + "$")
    assert "<code>" in safe.markdown(r"$\newcommand{\mine}{x} \mine$")


def test_pictures_are_built_in_from_the_students_folder_only(tmp_path):
    folder = tmp_path / "own"
    folder.mkdir()
    (folder / "my plot.png").write_bytes(b"mine")
    (tmp_path / "other.png").write_bytes(b"else")
    (folder / "link.png").symlink_to(tmp_path / "other.png")
    safe = Sanitiser([folder])
    assert "base64,bWluZQ==" in safe.markdown("![](my%20plot.png)")
    assert PICTURE in safe.markdown("![](attachment:a.png)", {"a.png": PICTURE})
    for path in ["../other.png", tmp_path / "other.png", "link.png", "%00.png", "x" * 300 + ".png"]:
        assert "Picture not shown" in safe.markdown(f"![]({path})")


def test_a_pasted_picture_does_not_count_as_text():
    large = "data:image/png;base64," + "A" * 2 * markup.MAX_TEXT
    shown = Sanitiser().markdown(f"**See** ![]({large})")
    assert "<strong>See</strong>" in shown and large in shown


def test_a_page_holds_only_so_many_pictures(monkeypatch):
    monkeypatch.setattr(markup, "MAX_PICTURES", 3 * len(PICTURE))
    shown = Sanitiser().markdown("![](attachment:a) " * 10, {"a": PICTURE})
    assert shown.count(PICTURE) == 3


def test_output_reads_as_a_terminal_leaves_it():
    assert markup.plain("\x1b[31mred\x1b[0m <b>\r\n10%\r100%") == "red &lt;b&gt;\n100%"
    assert "5 more characters" in markup.plain("x" * (markup.MAX_TEXT + 5))


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["x", "\n", " ", '"""', "'", "<b>", "&", "#", "def f():", "\\"])))
def test_highlighting_changes_no_character_of_the_code(pieces):
    source = "".join(pieces).strip("\n")
    assert html.unescape(re.sub("</?span[^>]*>", "", markup.code(source))) == source


def show(tmp_path, cells, source=None):
    path = tmp_path / "graded.ipynb"
    path.write_text(json.dumps({"cells": cells}))
    return shown_cells(path, source, Sanitiser())


def test_outputs_of_the_wrong_shape_do_no_harm(tmp_path):
    outputs = [
        None,
        {"output_type": "stream", "text": [1, "kept \ud800"]},
        {"output_type": "error", "ename": {}, "traceback": 3},
        {"output_type": "display_data", "data": []},
        {"output_type": "display_data", "data": {"image/png": '" onerror="x'}},
        {"data": {"text/html": "<script>draw()</script>", "text/plain": "a plot"}},
    ]
    (cell,) = show(tmp_path, [{"cell_type": "code", "source": "", "outputs": outputs}])
    shown = "".join(cell.outputs)
    assert "kept" in shown and "a plot" in shown and "onerror" not in shown


def test_hidden_tests_stay_out_even_if_the_file_holds_them(tmp_path):
    def about(name):
        return {"nbgrader": {"grade": True, "grade_id": name, "points": 1}}

    trace = [{"output_type": "error", "traceback": ["assert secret"]}]
    cells = [
        {"cell_type": "code", "metadata": about(name), "source": "assert secret", "outputs": trace}
        for name in ("kept", "dropped")
    ]
    kept = Cell("code", "test", "assert secret", "visible", grade_id="kept", metadata=about("kept"))
    (cell,) = show(tmp_path, cells, Notebook("graded", (kept,)))
    assert "visible" in cell.source and "secret" not in repr(cell)


def test_a_page_parses_only_so_much_markup(monkeypatch):
    monkeypatch.setattr(markup, "MAX_MARKUP", 10)
    safe = Sanitiser()
    assert [safe.markdown("*<i>*") for _ in range(3)][2] == "<pre>*&lt;i&gt;*</pre>"
