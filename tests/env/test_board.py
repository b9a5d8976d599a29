import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golf_env import Game, load_board, numbered_deal, read_board, write_board
from support import DATA, boards

DEAL_1 = numbered_deal(1)
CLEAN = write_board(DEAL_1)
SAME = sorted((DATA / "boards" / "same-as-deal-1").iterdir())
JSON = (DATA / "boards" / "same-as-deal-1" / "solvitaire.json").read_text()


def ranks(board):
    return [[card % 13 for card in pile] for pile in (*board.columns, [board.waste], board.stock)]


@pytest.mark.parametrize("path", SAME, ids=lambda path: path.name)
@pytest.mark.parametrize("encoding", [None, "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_sample_is_deal_1(path, encoding):
    if encoding in ("utf-16-le", "utf-16-be") and "symbols" in path.name:
        pytest.skip("editors mark their UTF-16, and without a mark only ASCII shows the byte order")
    board = (
        read_board(path.read_text("utf-8-sig").encode(encoding)) if encoding else load_board(path)
    )
    assert ranks(board) == ranks(DEAL_1)
    assert board == DEAL_1 or path.name == "ranks-only.txt"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " ,,,\r\n\r\n"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace(" ", "\u3000\t"),
        CLEAN.replace(" ", " ; "),
        CLEAN.replace(":", ""),
        CLEAN.replace("H", "♥\ufe0f").replace("C", "♧"),
        CLEAN.replace("Talon", "STOCK ").replace("Foundations", "foundation"),
        re.sub(r"([^ \n]+)", r'"\1"', CLEAN).replace(" ", ","),
        "Deal 7\nGame #2\nGolf: 5 6\nA\u0308rger im Büro\n" + CLEAN + "// the end",
        f"```json\n// from Solvitaire\n{JSON}\n```",
        CLEAN.replace("JD", "\x1b[31mJD\x1b[0m"),
        "Stock market special\n" + CLEAN,
        ("Café\n" + CLEAN).encode("cp1252"),
        "\n".join(CLEAN.splitlines()[2:] + CLEAN.splitlines()[1::-1]),
    ],
)
def test_other_forms_of_deal_1(text):
    assert read_board(text) == DEAL_1


@given(boards(), st.booleans())
def test_written_text_reads_back_the_same(board, without_suits):
    if without_suits:
        board = Game.from_observation(Game(board).observation(), "strict", rng=0).board()
    assert read_board(write_board(board)) == board


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("card-twice", "line 3: 5H appears twice"),
        ("five-kings", "line 6: a fifth card of rank K"),
        ("no-waste", "waste is missing"),
        ("six-cards-in-a-column", "line 9: a column has at most 5 cards"),
        ("six-columns", "7 columns, not 6"),
        ("unknown-card", "line 4: 'KX' is not a card"),
    ],
)
def test_every_refused_sample_gives_its_cause(name, cause):
    with pytest.raises(ValueError, match=f"{name}.txt: .*{cause}"):
        load_board(DATA / "boards" / "refused" / f"{name}.txt")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        ("[" * 50_000, "nested"),
        ('{"a":' * 5_000, "nested"),
        (CLEAN + "#" * 70_000, "64 KiB"),
        (CLEAN + "Talon:", "line 10: a second talon"),
        (CLEAN + ":", "line 10: .* not 8"),
        (CLEAN + "The end", "line 10: 'The' is not a card"),
        (CLEAN.replace("Talon", "Tallon"), "line 1: unknown label"),
        (CLEAN.replace("JD 5H", "XD 5H"), "line 3: 'XD'"),
        (CLEAN.replace(" 6H", "").replace("TH", "TH 6H"), "line 2: give only the waste's top"),
        (CLEAN.split("\n", 1)[1], "talon .* missing"),
        (JSON.replace('"hole"', '"stock": [], "hole"'), "second talon"),
        (JSON.replace('"10H"', "10"), "not a card"),
        (JSON[:-9], "line 1: not valid JSON"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_other_refusals(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_board(text)


def test_what_is_no_board_file(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**36)  # sparse, and far too large to read
    for name, cause in (("", "folder"), ("absent", "No such file"), ("huge", "64 KiB")):
        with pytest.raises(ValueError, match=cause):
            load_board(tmp_path / name)


@st.composite
def mutated(draw):
    text = draw(st.sampled_from(SAME)).read_text("utf-8")
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        insert = draw(st.text(max_size=2) | st.text('AKT1059HS♥ :\n,#[]{}"', max_size=3))
        text = text[:at] + insert + text[at + draw(st.integers(0, 6)) :]
    return text


@settings(max_examples=1000)
@given(st.text() | st.binary() | mutated())
def test_any_input_gives_a_position_or_a_value_error(text):
    board = None
    with contextlib.suppress(ValueError):
        board = read_board(text)
    if board:
        assert read_board(write_board(board)) == board
        assert (
            Game.from_observation(Game(board).observation(), "strict").strokes
            == Game(board).strokes
        )


MID_HAND = DATA / "boards" / "same-mid-hand"


@pytest.mark.parametrize("path", sorted(MID_HAND.iterdir()), ids=lambda path: path.name)
def test_other_programs_mid_hand_exports(path):
    assert load_board(path) == load_board(MID_HAND / "clean.txt")


@given(boards(), st.sampled_from(["\n", "\r\n"]))
def test_the_solvers_style_has_blank_lines_and_suits_and_reads_back(board, line_end):
    text = write_board(
        Game.from_observation(Game(board).observation(), "strict", rng=0), "black-hole-solver"
    )
    assert re.fullmatch(r"Talon: (\w[CSHD] ?)*\nFoundations: \w[CSHD]\n((\w[CSHD] ?)*\n){7}", text)
    assert ranks(read_board(text.replace("\n", line_end)))[:8] == ranks(board)[:8]


def test_blank_lines_that_do_not_make_seven_columns_are_nothing():
    exported = (MID_HAND / "blank-line-for-an-empty-column.txt").read_text()
    for text in (exported + "\n", exported.replace("\n\n", "\n# empty\n")):
        with pytest.raises(ValueError, match=r"7 columns, not [56]"):
            read_board(text)
    rows = (DATA / "boards" / "same-as-deal-1" / "rows-as-on-the-table.txt").read_text()
    assert read_board(rows + "\n\n") == DEAL_1
