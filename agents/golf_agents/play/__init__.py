"""Single hands for people: the round that `golf play` drives, and replays."""
