"""Exact solvers. No learner imports them."""
