"""Eight tasks that score a learning algorithm by its share of the way to perfect play."""
