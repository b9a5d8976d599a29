"""Single hands for people: the round that `golf play` drives, and replays."""

MOST_HOLES = 99
