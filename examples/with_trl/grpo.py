"""Train a language model on puzzles with TRL's GRPO, where every answer has an exact reward.

It needs `pip install ".[trl]"`, and a GPU for more than a few steps.
"""

import argparse

from datasets import load_dataset
from trl import GRPOConfig, GRPOTrainer

import golf_agents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--puzzles", type=int, default=2000)
parser.add_argument("--steps", type=int, default=500)
parser.add_argument("--tokens", type=int, default=64, help="the longest answer")
parser.add_argument("--out", default="runs/grpo")
options = parser.parse_args()

golf_agents.make_puzzles(file := f"puzzles-{options.puzzles}.jsonl", options.puzzles, chat=True)
trainer = GRPOTrainer(
    options.model,
    reward_funcs=golf_agents.puzzle_reward,
    train_dataset=load_dataset("json", data_files=file, split="train"),
    args=GRPOConfig(
        options.out,
        max_steps=options.steps,
        max_completion_length=options.tokens,
        learning_rate=1e-5,
        scale_rewards="none",  # they are in strokes, so a costly mistake should count for more
        bf16=False,  # so that it also runs on a CPU
        logging_steps=1,
        report_to="none",
    ),
)
trainer.train()
trainer.save_model()
