"""Training an agent and then measuring it: once, or over a grid of settings."""
