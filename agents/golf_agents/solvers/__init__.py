"""Exact solvers. They are yardsticks: no policy or learner imports them."""
