"""Whatever chooses moves, and the names that stand for each."""
