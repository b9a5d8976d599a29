"""Benchmark a policy of your own: here, or as `golf compare own_policy.py:most_copies tips`."""

import numpy as np

import golf_agents


def most_copies(observations, masks):
    """Play the card whose rank is commonest in the tableau, and draw only when it must."""
    grid = observations.reshape(-1, 37, 13)
    exposed = grid[:, 0:35:5]  # (n, columns, ranks)
    copies = grid[:, :35].sum(axis=1)  # (n, ranks)
    scores = np.zeros(masks.shape)
    scores[:, :7] = np.einsum("ncr,nr->nc", exposed, copies)
    return np.where(masks, scores, -1).argmax(axis=1)


if __name__ == "__main__":
    result = golf_agents.compare({"mine": most_copies, "greedy": "greedy"}, deals="1-1000")
    print(result)
    print("My strokes on the first ten deals:", result["mine"].strokes[:10])
