"""Let any `ask(prompt) -> str` play, and review its moves. Put your model in place of `ask`."""

import re
from pathlib import Path

import gymnasium as gym

import golf_agents
import golf_env


def ask(prompt):
    """A script that reads only the text. It plays as `deepest` does: the tallest legal column."""
    heights = {
        column: len(cards.split()) for column, cards in re.findall(r"Column (\d): (.*)", prompt)
    }
    legal = re.findall(r"column (\d)", prompt.rpartition("Legal moves:")[2])
    if not legal:
        return "No card fits.\nMove: draw"
    return f"I dig where the most cards are.\nMove: column {max(legal, key=heights.get)}"


def play(ask, deals, path, size="small"):
    """A refused answer is asked for again, with the reason. The 100th gives the hand up."""
    env = golf_env.TextInterface(golf_env.RecordHands(gym.make("Golf-v0", size=size), path))
    for deal in deals:
        text, _ = env.reset(options={"deal": deal})
        terminated = truncated = False
        while not (terminated or truncated):
            text, _, terminated, truncated, _ = env.step(ask(f"{env.prompt}\n\n{text}"))
        if truncated:
            print(f"deal {deal} was given up, and has no record")


if __name__ == "__main__":
    Path("model.jsonl").unlink(missing_ok=True)
    play(ask, range(10_001, 10_021), "model.jsonl")
    print(golf_agents.review_policies(["model.jsonl", "longest-chain"]))
