"""Agents that learn from their own play. Only `config` and `folder` import without torch."""
