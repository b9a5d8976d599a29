"""Judging policies: deal, play, record, and take every statistic from the records."""
