"""The exact cost of every move: reviews of hands and policies, and labelled data."""
