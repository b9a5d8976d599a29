"""Timing, always as a ratio to a peer."""
