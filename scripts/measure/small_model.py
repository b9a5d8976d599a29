"""An open language model's answers to puzzles, at little cost on a CPU."""

import copy
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from golf_env.language.moves import move_name
from golf_env.rules import ACTIONS, DRAW

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NEW_TOKENS, BATCH = 12, 32

Tokens = Sequence[Sequence[int]]


def answers(rows: Sequence[dict[str, Any]]) -> Iterator[list[dict[str, str]]]:
    """The rules are read once, and prompts of one length share a batch, so none is padded."""
    if not rows:
        return
    model = _Model()
    prompts = sorted(((model.prompt(row), row) for row in rows), key=lambda each: len(each[0]))
    places = zip(*(tokens[:-2] for tokens, _ in prompts), strict=False)
    rules = [place[0] for place in itertools.takewhile(lambda each: len({*each}) == 1, places)]
    after_rules = model.read([rules], DynamicCache())
    for _, group in itertools.groupby(prompts, key=lambda each: len(each[0])):
        alike = list(group)
        for first in range(0, len(alike), BATCH):
            tokens, batch = zip(*alike[first : first + BATCH], strict=True)
            cache = copy.deepcopy(after_rules)
            cache.batch_repeat_interleave(len(batch))
            model.read([each[len(rules) : -1] for each in tokens], cache)
            chances = model.chances(tokens, copy.deepcopy(cache))
            illegal = torch.tensor([[loss is None for loss in row["losses"]] for row in batch])
            moves = map(move_name, chances.masked_fill(illegal, -torch.inf).argmax(dim=1).tolist())
            yield [
                {"id": row["id"], **reply, "likeliest": move}
                for row, reply, move in zip(batch, model.write(tokens, cache), moves, strict=True)
            ]


class _Model:
    """Where a method takes a cache, that holds all of the prompts but their last token."""

    def __init__(self) -> None:
        self._words = AutoTokenizer.from_pretrained(MODEL)
        self._network = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
        self._network.requires_grad_(False)

    def prompt(self, row: dict[str, Any]) -> list[int]:
        chat = [{"role": "user", "content": row["prompt"]}]
        return self._words.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]

    def read(self, tokens: Tokens, cache: DynamicCache) -> DynamicCache:
        self._network(torch.tensor(tokens), cache=cache, logits_to_keep=1)
        return cache

    def write(self, prompts: Tokens, cache: DynamicCache) -> list[dict[str, str]]:
        """Greedily."""
        inputs = torch.tensor(prompts)
        written = self._network.generate(
            inputs, attention_mask=torch.ones_like(inputs), cache=cache, do_sample=False,
            max_new_tokens=NEW_TOKENS,
        )  # fmt: skip
        return [
            {
                "answer": str(self._words.decode(tokens, skip_special_tokens=True)),
                "finish_reason": "stop" if self._words.eos_token_id in tokens else "length",
            }
            for tokens in written[:, inputs.shape[1] :].tolist()
        ]

    def chances(self, prompts: Tokens, cache: DynamicCache) -> torch.Tensor:
        """(n, 8): the log probability of each move's name, after "Move:"."""
        names = [self._words.encode(f"Move: {move_name(action)}") for action in range(ACTIONS)]
        *opening, column, space, _ = names[0]  # a digit is a token of its own, and so is " draw"
        inputs = torch.tensor([[each[-1], *opening, column, space] for each in prompts])
        logs = self._network(inputs, cache=cache, logits_to_keep=3).logits.log_softmax(dim=-1)
        digits = [name[-1] for name in names[:DRAW]]
        plays = logs[:, 0, [column]] + logs[:, 1, [space]] + logs[:, 2, digits]
        return torch.cat([plays, logs[:, 0, names[DRAW][-1:]]], dim=1)
