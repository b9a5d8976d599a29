"""Golf as a reasoning task: single positions, with an exact reward for every answer."""
