from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aug_lsp.base.edits import Edit, apply_edits, insert
from aug_lsp.base.text import Position, Source, Unit
from support.work import peak_bytes


def source(text):
    return Source(Path("a.aug"), text.encode())


@pytest.mark.parametrize(("unit", "column"), [(Unit.BYTES, 6), (Unit.UTF16, 3), (Unit.CODE_POINTS, 2)])
def test_columns_count_the_chosen_unit(unit, column):
    lines = source("a\né🐢x").lines
    assert lines.position(8, unit) == Position(1, column)
    assert lines.offset(Position(1, column), unit) == 8


def test_a_byte_order_mark_takes_no_column():
    lines = source("\ufeffab").lines
    assert lines.position(4) == Position(0, 1)
    assert lines.position(0) == Position(0, 0)
    assert lines.offset(Position(0, 0)) == 3


def test_no_position_splits_a_crlf():
    lines = source("ab\r\nc").lines
    assert lines.position(3) == Position(0, 2)
    assert lines.offset(Position(0, 99)) == 2
    assert lines.offset(Position(1, 99)) == 5
    assert lines.offset(Position(7, 0)) == 5


def test_only_an_editor_ends_a_line_at_a_lone_cr_and_nobody_at_a_form_feed():
    text = source("a\rb\fc\u2028d\ne")
    assert (len(text.lines), len(text.editor_lines)) == (2, 3)


@given(st.text("aé🐢\t\n", max_size=12), st.sampled_from(Unit))
def test_every_character_boundary_survives_a_round_trip(text, unit):
    lines = source(text).lines
    for count in range(len(text) + 1):
        offset = len(text[:count].encode())
        assert lines.offset(lines.position(offset, unit), unit) == offset


def test_inserted_text_gets_the_line_ends_of_its_file():
    text = source("a\r\nb\r\n")
    assert apply_edits(text.data, [insert(text, 3, "x\n")]) == b"a\r\nx\r\nb\r\n"


def test_overlapping_edits_are_refused():
    with pytest.raises(ValueError, match="overlapping"):
        apply_edits(b"abcd", [Edit(Path("a"), 0, 2, ""), Edit(Path("a"), 1, 3, "")])


@pytest.mark.parametrize("unit", Unit)
def test_columns_are_exact_all_along_a_long_line(unit):
    text = "aé🐢€" * 300
    lines = source(f"é\n{text}\r\nx").lines
    for count in range(len(text) + 1):
        offset = 3 + len(text[:count].encode())
        column = {Unit.BYTES: offset - 3, Unit.UTF16: count + text[:count].count("🐢"), Unit.CODE_POINTS: count}[unit]
        assert lines.position(offset, unit) == Position(1, column)
        assert lines.offset(Position(1, column), unit) == offset


@pytest.mark.parametrize("unit", Unit)
def test_an_answer_about_a_long_line_reads_only_a_piece_of_it(unit):
    text = source(" " + "é" * 500_000)

    def ask(offset):
        assert text.lines.offset(text.lines.position(offset, unit), unit) == offset
        assert text.indentation(offset) == " "

    ask(1001)
    assert peak_bytes(lambda: ask(900_001)) < 10_000


def test_only_whitespace_and_a_byte_order_mark_may_precede_what_begins_a_line():
    text = source("\ufeffa b\r\n \tc d")
    assert [text.begins_line(text.data.index(word)) for word in (b"a", b"b", b"c", b"d")] == [True, False, True, False]
