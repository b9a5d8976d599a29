"""Puzzles and text play in the real Inspect, TRL, datasets and Minari."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import datasets
import gymnasium as gym
import minari
import numpy as np
import pytest

from golf_agents import (
    action_values,
    make_puzzles,
    puzzle_reward,
    review,
    score_puzzles,
    write_test_puzzles,
)
from golf_env import Game, TextInterface
from support import ROOT


@pytest.fixture(autouse=True)
def _caches_in_the_scratch_folder(tmp_path, monkeypatch):
    for name in ("MINARI_DATASETS_PATH", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("CI", "1")  # or TRL reports its use
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)


def best_answer(prompt):
    """From the prompt's text alone, by a solve of its own."""
    lines = dict(line.split(": ", 1) for line in prompt.rpartition("\n\n")[2].splitlines())
    columns = (": " + lines[f"Column {column}"].replace("empty", "") for column in range(7))
    talon = lines["Unseen cards, in no order"].replace("none", "")
    game = Game("\n".join([f"Talon: {talon}", f"Waste: {lines['Waste']}", *columns]))
    best = np.nanargmin(
        action_values([game.observation()], "strict", masks=[game.action_mask()])[0]
    )
    return "Move: draw" if best == 7 else f"Move: column {best}"


def run_inspect(task, ask, limit=None, stop="stop", **arguments):
    from inspect_ai import eval
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def reply(messages, *_):
        output = ModelOutput.from_content("mockllm", ask(messages[-1].text), stop)
        output.usage = ModelUsage(total_tokens=1)  # or the mock fetches a tokenizer to count them
        return output

    model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
    limits = {key: arguments.pop(key) for key in ["token_limit"] if key in arguments}
    (log,) = eval(task, model, task_args=arguments, limit=limit, display="none", **limits)
    assert log.status == "success", log.error
    return {score.name: score.metrics["mean"].value for score in log.results.scores}, log


def test_inspect_gives_the_best_moves_no_loss():
    means, log = run_inspect("golf_env/puzzles", best_answer, limit=12, size="small")
    assert means == {"loss": 0, "optimal": 1, "no_move": 0}
    assert log.eval.dataset.samples == 500


def test_inspect_scores_as_the_command_does():
    make_puzzles("p.jsonl", 18, rules="wrap", seed=0, chat=True)
    means, log = run_inspect("golf_env/puzzles", lambda _: "column 2", file="p.jsonl")
    score = score_puzzles("p.jsonl", {each.id: "column 2" for each in log.samples}, ()).score()
    figures = score.loss, score.optimal_share, score.no_move_share
    assert [*means.values()] == pytest.approx([estimate.mean for estimate in figures])
    assert 0 < means["no_move"] < 1


def test_inspect_reviews_whole_hands():
    means, _ = run_inspect("golf_env/hands", best_answer, deals="1-2")
    assert means["regret"] == pytest.approx(0, abs=1e-3)
    assert means["refused"] == means["fallbacks"] == means["unfinished"] == 0

    means, _ = run_inspect("golf_env/hands", lambda _: "Hm.", deals=3, tries=2, record="h.jsonl")
    (hand,) = review("h.jsonl")
    assert means["regret"] == pytest.approx(hand.loss) == means["fallback_regret"]
    assert means["refused"] == 2 * means["fallbacks"] == 2 * len(hand.actions) >= 14


def test_inspect_asks_only_where_there_is_a_choice_and_records_the_same_hand():
    def first_legal(prompt):
        return prompt.rpartition("Legal moves: ")[2].split(", ")[0]

    (means, log), (same, shorter) = (
        run_inspect("golf_env/hands", first_legal, deals=2, play_forced=each)
        for each in (False, True)
    )
    assert means == same
    assert means["fallback_regret"] == 0 < means["regret"]
    assert log.samples[0].store["record"] == shorter.samples[0].store["record"]
    assert len(shorter.samples[0].messages) < len(log.samples[0].messages)


def test_in_inspect_a_stop_at_the_token_limit_is_no_move():
    means, _ = run_inspect("golf_env/puzzles", lambda _: "Move: draw", 2, "max_tokens")
    assert means["no_move"] == 1
    means, _ = run_inspect("golf_env/hands", lambda _: "draw", None, "max_tokens", deals=1, tries=1)
    assert means["fallback_regret"] == pytest.approx(means["regret"])


@pytest.mark.parametrize(
    ("task", "arguments"), [("puzzles", {"limit": 3}), ("hands", {"deals": 1, "record": "h.jsonl"})]
)
def test_a_saved_log_is_scored_again_in_a_new_process_and_records_nothing(task, arguments):
    from inspect_ai.log import read_eval_log

    means, log = run_inspect(f"golf_env/{task}", lambda _: "Move: draw", **arguments)
    command = f"-m inspect_ai score {log.location} --action overwrite --output-file again.eval"
    subprocess.run([sys.executable, *command.split()], check=True, timeout=300)
    scores = read_eval_log("again.eval").results.scores
    assert {score.name: score.metrics["mean"].value for score in scores} == means
    assert task == "puzzles" or len(review("h.jsonl")) == 1


def test_a_hand_that_one_of_inspects_limits_ends_counts_as_given_up():
    means, _ = run_inspect("golf_env/hands", lambda _: "draw", deals=1, token_limit=3)
    assert (means["unfinished"], means["strokes"]) == (1, 18)


def test_inspects_command_finds_the_task():
    command = "-m inspect_ai eval golf_env/puzzles --model none --limit 0-0 --display none"
    subprocess.run([sys.executable, *command.split()], check=True, timeout=120)
    assert len([*Path("logs").glob("*puzzles*")]) == 1


@pytest.mark.parametrize("chat", [False, True])
def test_datasets_loads_the_file_as_it_is_and_the_best_moves_lose_nothing(chat):
    write_test_puzzles("test.jsonl", chat=chat)
    rows = [json.loads(line) for line in Path("test.jsonl").read_text().splitlines()]
    loaded = datasets.load_dataset("json", data_files="test.jsonl", split="train")
    for ours, theirs in zip(rows, loaded, strict=True):
        assert ours == theirs
    best = [str(row["losses"].index(0)) for row in rows]
    assert set(puzzle_reward(best, **loaded[:])) == {0}
    loaded.to_json("again.jsonl")
    answers = dict(zip(loaded["id"], best, strict=True))
    assert score_puzzles("again.jsonl", answers, ()).score().loss.mean == 0


def save_tiny_model(folder):
    """Untrained, and each of its words is a whole answer."""
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, set_seed

    words = {word: index for index, word in enumerate(["<eos>", "?", "draw", *"0123456"])}
    tokenizer = Tokenizer(models.WordLevel(words, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<eos>", pad_token="<eos>",
        chat_template="{% for message in messages %}{{ message.content }}{% endfor %}",
    ).save_pretrained(folder)  # fmt: skip
    set_seed(0)
    config = LlamaConfig(
        vocab_size=len(words), hidden_size=16, intermediate_size=16, num_hidden_layers=1,
        num_attention_heads=2, eos_token_id=0, pad_token_id=0, bos_token_id=None,
    )  # fmt: skip
    (model := LlamaForCausalLM(config)).save_pretrained(folder)
    return model


def test_the_example_trains_with_grpo_on_the_exact_rewards(monkeypatch):
    before, calls = save_tiny_model("tiny"), []

    def watched(completions, **columns):
        calls.append((completions, columns["losses"], puzzle_reward(completions, **columns)))
        return calls[-1][-1]

    monkeypatch.setattr("golf_agents.puzzle_reward", watched)
    arguments = "grpo.py --model tiny --puzzles 12 --steps 3 --tokens 1"
    monkeypatch.setattr(sys, "argv", arguments.split())
    trainer = runpy.run_path(str(ROOT / "examples" / "with_trl" / "grpo.py"))["trainer"]
    logged = [row["reward"] for row in trainer.state.log_history if "reward" in row]
    assert logged == pytest.approx([np.mean(rewards) for *_, rewards in calls], abs=1e-5)
    assert len(logged) == 3
    actions = {word: action for action, word in enumerate([*"0123456", "draw"])}
    for (message,), losses, reward in (row for call in calls for row in zip(*call, strict=True)):
        loss = losses[actions[message["content"]]] if message["content"] in actions else None
        assert reward == -(max(filter(None, losses)) + 1 if loss is None else loss)
    assert not trainer.model.lm_head.weight.equal(before.lm_head.weight)


def test_minari_collects_hands_in_words():
    env = minari.DataCollector(TextInterface(gym.make("GolfSmall-v0"), tries=2), record_infos=True)
    (first, _), answers, terminated = env.reset(seed=0), [], False
    while not terminated:
        answers.append(["Move: draw", "Hm."][len(answers) % 2])
        *_, terminated, _, info = env.step(answers[-1])
    dataset = env.create_dataset("golf/words-v0", algorithm_name="habit", description="A test.")
    (episode,) = minari.load_dataset(dataset.id)
    assert (episode.observations[0], list(episode.actions)) == (first, answers)
    assert episode.infos["fallback"].sum() == info["fallbacks"] > 0
    assert episode.infos["action"][:3].tolist() == [-1, 7, -1]
    assert dataset.recover_environment().reset(seed=0)[0] == first
