"""The table for people to look at: as terminal text, and as a picture."""
