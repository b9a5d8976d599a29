"""The grammar of answers. A wrong reading is a fault, and a refusal at worst a nuisance."""

import json
import random
import re
import time

import pytest

from golf_env import RULES, Game, prompt_for, read_move
from support import DATA

# It shows 6 5 10 3 J 3 and an empty column, on a waste of 4.
SMALL = Game.from_deal(10_002, size="small")
SEVEN = Game.from_text("Talon: K\nWaste: 8\n4\nA\n4\n7\n2\n10\nQ")
SAMPLES = [json.loads(line) for line in (DATA / "answers.jsonl").read_text().splitlines()]


def reading(answer, position=SMALL):
    try:
        return read_move(answer, position)
    except ValueError:
        return None


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_each_sample_is_read_as_its_label_allows(sample):
    position = Game.from_deal(sample["deal"], size=sample["size"])
    assert reading(sample["answer"], position) in sample["right"]


READ = {
    3: [
        "3", " 3.\n", "Column 3", "play 3", "col. #3", "COLUMN\u00a03", "Column three", "\uff13",
        "I'll play the 7 from column 3.", "Column 3 (7) onto the 8", "play the 7 on the 8",
        "7 from column 3", "play the seven", "column 3's 7", "Move: the 7 (column 3)",
        "**Move:** `column 3`", "Move: 7 of hearts", "Move: 7♥", "Move: play 7", "Move: <column 3>",
        "### Final Answer\n\ncolumn 3", "- Move: column 3<|im_end|>", "Move: column 3\r\n",
        "Move: column 3\x00",
        "Column 1 or draw? No.\n\nFinal answer:\ncolumn 3", 'Move: "column 3".', "(Move: column 3)",
        "The 7 fits. Move: column 3", "A draw wastes it, so the best move is column 3.",
        r"$\boxed{3}$", r"\[ \boxed{\text{column 3}} \]", r"So I play the $\boxed{7}$.",
        r"Move: \boxed{\text{Column}\ 3}", r"I can't play column 0, so the answer is \boxed{3}.",
        "It frees a 5.\n\\[\n\\boxed{\\text{Move: column 3}}\n\\]", r"Answer: \boxed{Move: 3}",
        "<think>column 2? Move: draw</think>3", "Move: draw, or not?</think>\nMove: column 3",
        "<answer>3</answer>", "<answer>\nMove: column 3\n</answer>", r"<answer>\boxed{3}</answer>",
        "<reasoning>A draw is worse.</reasoning><answer>3</answer>", "Hm.\n<answer>\n3\n</answer>",
        "<|channel|>analysis<|message|>Move: draw<|end|><|channel|>final<|message|>column 3",
        "<|channel>thought\nMove: draw\n<channel|>column 3<turn|>", "Move: 3</s>" + "<pad>" * 900,
        "Move: 3<\uff5cend\u2581of\u2581sentence\uff5c>", "Move: 3<|eot_id|>", "```\nMove: 3\n```",
        '{"move": 3}', '{"action": 3, "why": "column 5"}', "{'action': 'play', 'column': 3}",
        '{"move": {"action": "play", "column": 3, "card": "7"}}', '{"action": "play", "card": 7}',
        r'{"thoughts": "Move: draw? \\boxed{7}? No.", "final_answer": "column 3"}',
        'Here is my move: {"action": 3, "column": 3}', 'Of {"a", "b"} I like none.\nMove: column 3',
        "Move: draw\nThat wastes the 7.\nMove: column 3", "The best move is column 3.\nMove: 3",
        "Move: column 3.\n\n---", "<response>column 3</response>", "It fits; move: column 3\u2026",
        "Move: column 3 \u2705", "Move:\n- column 3", "[Analysis]\nMove: 3", "Move: I play the 7",
        "analysisMove: draw?assistantfinalMove: column 3", "Avoid drawing\nMove: 3",
        "If I draw, the 7 is not free, so I choose:\nMove: column 3",
        'It is clear.\n```json\n{\n    "column": 3\n}\n```',
    ],
    1: ["the Ace", "Play the A onto the King", "My move is column 1"],
    6: ["play the Queen", "Move: Q"],
    7: [
        "draw", "7", "Draw!", "I can't play column 2.\nMove: draw a card",
        "Draw one card from the stock.", '{"action": "draw"}', '{"action": "draw", "column": null}',
    ],
}  # fmt: skip
REFUSED = {
    "no move": [
        "", "pass", "withdraw", "the King", "3rd", "Move:", "8", "-1", "2.5", "35", "Draw?", "A",
        "Move: play a", "Move: column 3?", "Move: the first column", "~~Move: column 3~~",
        "Answer:\n1. Look at the waste", "Move: 4 (the card)", '{"action": "play"}',
        '{"action": true}', '{"column": 3, "playable": false}', "Column 3\nis no good",
        '{"move": "draw", "legal": false}', "The best move is one", "Let me look.\nColumn 3",
        # Something follows it.
        "Move: column 3\nThat frees a 5.", "Move: column 3 (it frees a 5)", "Move: column 3,",
        "I draw, since the 5 fits nowhere", "Move: column 3\nNext move: draw", r"\boxed{3} or 2",
        "Move: column 3\nWait, that strands the 2", r"\boxed{3} would be a mistake.",
        "<answer>3</answer><reasoning>A draw is worse.</reasoning>", '{"move": 3}\nOr not',
        "Move: column 3, then draw", "Move: column 3\nI draw.", "Move: column 3\nBetter move: draw",
        # It is unfinished.
        r"Move: draw\n\boxed{3", "<answer>3", '{"action": 3', '{"options": [{"action": 3}',
        # It is not one move.
        "1 2", "column 1 or 2", "3 or draw", "columns 0, 2, and 6", "Column 3: 7",
        '{"action": "draw", "column": 3}', '{"action": 3, "action": 7}', r"\boxed{3} \to \boxed{0}",
        '{"action": "play", "column": 3, "move": "draw"}', "Move: column 3 (7), column 0 (4)",
        # Its sentence does not choose it.
        "Do not draw", "No draw", "don't play column 3", r"Anything but \boxed{3}",
        r"\boxed{1} or \boxed{3}", r"I could say \boxed{3}", "Wrong: Move: draw",
        r"It would be a mistake to play \boxed{3}.", r"The expected number of strokes is \boxed{3}",
        r"Cards left: \boxed{3}", "Do not play <answer>3</answer>", "The worst move is column 3.",
        'I must end with "Move: draw"', "Option 2: Move: draw", r"Worst move: \boxed{3}",
        r"column 3 -> \boxed{0}",
    ],
    "cut off": [
        "<think>Move: draw", "Move: draw\n<think>Or", "<think>a</think><think>Move: draw",
        '{"action": 3, "why": "it', "<|channel|>analysis<|message|>Move: draw",
        "analysisWe must choose. Move: draw", "<seed:think>\nMove: draw", "<analysis>\nMove: draw",
        "<|START_THINKING|>\nMove: draw", '{"thought": "Hm. Move: draw',
        "<|channel>thought\nMove: draw",
    ],
    "several": [
        "play the 4", "1. Move: column 3\n2. Move: draw", '[{"action": 3}, {"action": 7}]',
        "Move: column 3\nMove: column 0\nMove: draw", "Move: column 3\nThe best move is to draw.",
        "Step 1. Move: column 3\nStep 2. Move: draw",
        "The 7 beats a draw.\nMove: 7", r"\boxed{3}, \boxed{0}",
    ],
    "only supposes": [
        "If the 7 were free, move: column 3", "For example:\nMove: column 3",
        "Avoid this:\nMove: draw", "Move: column 3\nAfter that:\nMove: draw",
        "Move: column 3\nAlternatively, the best move is to draw.",
    ],
    "no column": ["column 7", "column -1", "Move: column 12", '{"action": "play", "column": 7}'],
    "does not show": ["play the 7 from column 4", '{"column": 4, "card": "7"}'],
    "longer than": ["draw " * 20_000],
}  # fmt: skip


@pytest.mark.parametrize("action", READ)
def test_a_move_is_read_as_a_model_would_write_it(action):
    assert [answer for answer in READ[action] if reading(answer, SEVEN) != action] == []


@pytest.mark.parametrize("reason", REFUSED)
def test_any_other_answer_is_refused_with_the_reason(reason):
    def why(answer):
        try:
            return f"read as {read_move(answer, SEVEN)}"
        except ValueError as error:
            return str(error)

    assert {each: why(each) for each in REFUSED[reason] if reason not in why(each)} == {}


def test_a_number_that_may_be_a_playable_card_is_no_column():
    position = "Talon: 9\nWaste: A\n5\n5\n9\n2\n5\n:\n:"
    assert reading("play 2", position) is None
    assert reading("play 5", position) == 5  # illegal, as the 5s are
    assert reading("Move: play 7") is None


@pytest.mark.parametrize("rules", RULES)
def test_nothing_copied_from_the_instructions_is_a_move(rules):
    prompt = prompt_for(SMALL, rules)
    copies = [prompt, *prompt.splitlines(), *prompt.split('"'), *prompt.split(". ")]
    assert {reading(copy) for copy in copies} == {None}


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match="must be text"):
        read_move(None, SMALL)
    with pytest.raises(ValueError, match="rules must be"):
        prompt_for(SMALL, "poker")
    with pytest.raises(ValueError, match="shape"):
        prompt_for(SMALL.observation()[None], "strict")


def test_a_game_brings_its_rules_and_an_observation_needs_them():
    game = Game("Talon: 9\nWaste: K\nA\n5\n:\n:\n:\n:\n:", "wrap")
    assert prompt_for(game) == prompt_for(game.observation(), "wrap")
    assert prompt_for(game).endswith("Legal moves: column 0, draw")
    assert prompt_for(game, "strict").endswith("Legal moves: draw")
    with pytest.raises(TypeError, match="does not tell which rules"):
        prompt_for(game.observation())
    with pytest.raises(TypeError, match="does not tell which rules"):
        read_move("draw", game.observation())


MOVES = {"column 1": 1, "play the 5": 1, "Column 3": 3, "draw": 7, "Draw a card": 7, "3": 3}
FORMS = ["Move: {}", "**Answer:** {}.", "\\boxed{{{}}}", "<answer>{}</answer>", '{{"move": "{}"}}']
PROSE = ["Do not {}.", "What of {}?", "I thought of {} first.", "Alternative move: {}", "{} loses."]
MUSINGS = [
    "So the best move is {} and that keeps the columns", "Move: {}\nThat uncovers a 2, or 1 more",
    "The best move is just one that frees a card, like {}", "Move: {} (2 cards are left)",
    "The answer is the top card, or {}", "Column 0: Q K 6, so {} then",
]  # fmt: skip
ENDINGS = ["", "\n", "<|im_end|>", "<turn|>\n", "</response>", "\n```", "<eos><pad><pad>"]
SCRAPS = [
    *MOVES, "Move:", "move is ", "<think>", "</think>", "<answer>", "</answer>", "\\boxed{",
    "{", "}", '{"', '{"a":', '{"move":', "{'", "[", '"', '\\"', " ", "\n", "\n ", ". ", ", ", " (",
    " because ", "1", "column 1 or ", "the ", "*", "_", "#", "> ", "\u0301\u0316", "\ufdfa",
    "\ud800", "\\text{", "\x00", "Move: draw\n", "<|", "-",
]  # fmt: skip


def test_fuzzed_prose_never_changes_a_marked_move_and_thinking_never_gives_one():
    rng = random.Random(0)

    def prose():
        return "\n".join(rng.choice(PROSE).format(rng.choice([*MOVES])) for _ in range(3))

    for _ in range(500):
        move, other = rng.choices([*MOVES], k=2)
        thinking = f"<think>{prose()}\n{rng.choice(FORMS).format(other)}\n{prose()}</think>"
        answer = f"{thinking}\n{prose()}\n{rng.choice(FORMS).format(move)}"
        assert reading(answer + rng.choice(ENDINGS)) == MOVES[move], answer
        assert reading(f"{answer}\n{prose()}") is None
        assert reading(thinking[: rng.randrange(len(thinking))]) is None
        assert reading(prose()) is None


def test_no_prefix_of_long_reasoning_is_read_unless_it_ends_with_that_move():
    rng, read = random.Random(3), 0
    forms = [*FORMS, *PROSE, *MUSINGS]
    for _ in range(6):
        text, ends = "One idea.\n", []
        for _ in range(15):
            move = rng.choice([*MOVES])
            opening, closing = rng.choice(forms).format("@").split("@")
            text += opening + move
            ends.append((len(text) - len(move), len(text), MOVES[move]))
            text += closing + rng.choice(["\n", "\n\n", ". "])
        for cut in range(len(text)):
            if (action := reading(text[:cut])) is not None:
                start, end, named = max(each for each in ends if each[0] < cut)
                assert action == named, text[:cut]
                assert cut >= end or text[start:cut].strip() == "Draw", text[:cut]
                assert re.fullmatch(r"\W*(</answer>)?\W*", text[end:cut]), text[:cut]
                read += 1
    assert read > 50


def test_fuzzed_scraps_are_read_or_refused():
    rng = random.Random(1)
    answers = ("".join(rng.choices(SCRAPS, k=rng.randint(1, 8))) for _ in range(3000))
    assert {reading(answer) for answer in answers} == {None, 1, 3, 7}


def test_no_answer_takes_long():
    """Linear patterns take some milliseconds here, and a quadratic one takes many seconds."""
    rng = random.Random(2)
    units = [*SCRAPS, *("".join(rng.choices(SCRAPS, k=3)) for _ in range(40))]
    for unit in units:
        answer = (rng.choice(["", "Move: draw\n", "Move: column "]) + unit * 2**16)[: 2**16]
        began = time.process_time()
        reading(answer)
        assert time.process_time() - began < 1, unit
