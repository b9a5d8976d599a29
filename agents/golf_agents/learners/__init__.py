"""Training agents from their own play. Importing this package loads no torch."""
