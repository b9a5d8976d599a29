"""The exact value of any policy, from the states that it can reach."""
