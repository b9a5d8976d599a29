"""Let any `ask(prompts) -> answers` play many hands at once, and review its moves.

Put your model in place of `ask`.
"""

import re
from pathlib import Path

import gymnasium as gym

import golf_agents
import golf_env


def ask(prompts):
    return [dig(prompt) for prompt in prompts]


def dig(prompt):
    """A script that reads only the text. It plays as `deepest` does: the tallest legal column."""
    heights = {
        column: len(cards.split()) for column, cards in re.findall(r"Column (\d): (.*)", prompt)
    }
    legal = re.findall(r"column (\d)", prompt.rpartition("Legal moves:")[2])
    if not legal:
        return "No card fits.\nMove: draw"
    return f"I dig where the most cards are.\nMove: column {max(legal, key=heights.get)}"


def play(ask, deals, path, size="small"):
    """Only real choices are asked. A refused answer gets the reason, and the third a fallback."""
    envs = {
        deal: golf_env.RecordHands(
            golf_env.TextInterface(gym.make("Golf-v0", size=size), tries=3, play_forced=True), path
        )
        for deal in deals
    }
    rules = envs[deals[0]].get_wrapper_attr("prompt")
    texts = {deal: env.reset(options={"deal": deal})[0] for deal, env in envs.items()}
    while texts:  # of the hands still in play
        answers = ask([f"{rules}\n\n{text}" for text in texts.values()])
        for deal, answer in zip(list(texts), answers, strict=True):
            texts[deal], _, terminated, _, _ = envs[deal].step(answer)
            if terminated:
                del texts[deal]


if __name__ == "__main__":
    Path("model.jsonl").unlink(missing_ok=True)
    play(ask, range(10_001, 10_021), "model.jsonl")
    print(golf_agents.review_policies(["model.jsonl", "longest-chain"]))
