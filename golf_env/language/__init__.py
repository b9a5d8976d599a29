"""Golf in words, for language models: prompts and answers, as pure functions."""
