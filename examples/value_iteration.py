"""Value iteration on one small layout. It finds the same Q* as the exact solver."""

import numpy as np

import golf_agents
import golf_env

board = golf_env.numbered_deal(20_040, "small")
mdp = golf_agents.finite_mdp(board)

values, iterations = np.zeros(len(mdp)), 0
while True:
    q = mdp.rewards + (mdp.transitions @ values).reshape(-1, 8)
    better = q.max(axis=1)  # an illegal action has no reward and no successor, so it is worth 0
    if np.array_equal(better, values):
        break
    values, iterations = better, iterations + 1

error = np.abs(q - mdp.q_star)[mdp.masks].max()
assert error < 1e-4
cards = golf_env.Game(board).strokes
print(f"{len(mdp):,} states, {iterations} iterations, and at most {error:.0e} from the solver's Q*")
print(f"value iteration: {cards - values[0]:.4f} strokes")
print(f"the solver:      {golf_agents.solve_hidden(board).value:.4f} strokes")
