"""The sections of docs/results.md. Each function measures one, and returns its table."""
