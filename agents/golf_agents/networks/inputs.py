"""What the card network reads from observations, as array operations for torch and JAX alike.

A card's slot is `5 * column + from_bottom`, which stays the same for the whole hand, so that its
outputs at two times can be compared. Positions and observations count `from_top` instead.
"""

from typing import Any, NamedTuple

from golf_env.cards import COLUMNS, DEPTH, RANKS, STOCK, SUITS, TABLEAU
from golf_env.observation import CELLS, GRID, UNSEEN_ROW, WASTE_ROW
from golf_env.rules import FOLLOWERS, adjacency

# Where each feature's values start in the embedding table. Stored weights depend on these.
PLACE, CARD_RANK, GAP_ABOVE, GAP_BENEATH, PLAYABLE = 0, 25, 38, 63, 88
COUNTS, RANK, STOCK_SIZE, IS_WASTE, FOLLOWS_WASTE, FEATURES = 89, 114, 127, 144, 145, 146

_FOLLOWS = {rules: adjacency(rules)[:RANKS, :RANKS].tolist() for rules in FOLLOWERS}


class Inputs(NamedTuple):
    """Arrays of zeros and ones. A slot without a card has rows of zeros."""

    card_features: Any  # (..., 35, 89), for the embedding table's first rows
    rank_features: Any  # (..., 13, 57), for the rest
    present: Any  # (..., 35, 1)
    rank_of_card: Any  # (..., 35, 13)
    neighbours: Any  # (3 * 13, 13): for each rank, the one below, itself and the one above
    mates: Any  # (3 * 35, 35): for each slot, itself, those above it and those beneath


def check_shape(shape: tuple[int, ...]) -> None:
    if shape[-1:] != (CELLS,):
        raise ValueError(f"observations must have shape (n, {CELLS}), not {tuple(shape)}")


def read_inputs(observations: Any, rules: str, with_waste: bool, xp: Any, device: Any) -> Inputs:
    """From floats (..., 481). `xp` is `torch` or `jax.numpy`."""

    def count(size: int) -> Any:
        return xp.arange(size, dtype=observations.dtype, device=device)

    def one_hot(values: Any, size: int) -> Any:
        return (values[..., None] == count(size)) * xp.ones_like(count(size))

    def gap(others: Any) -> Any:
        gaps = (others - rank) % RANKS if circular else others - rank + RANKS - 1
        return one_hot(gaps, 2 * RANKS - 1)

    # With the ranks in a circle none is special, so none is named and all share what is learnt.
    circular = _FOLLOWS[rules][RANKS - 1][0]
    named = 0 if circular else 1
    batch = observations.shape[:-1]
    grid = observations.reshape(*batch, *GRID)
    waste, unseen = grid[..., WASTE_ROW, :] * int(with_waste), grid[..., UNSEEN_ROW, :]
    follows_waste = waste @ xp.asarray(_FOLLOWS[rules], dtype=waste.dtype, device=device)

    columns = grid[..., :TABLEAU, :].reshape(*batch, COLUMNS, DEPTH, RANKS)
    from_bottom = count(DEPTH)
    from_top = columns.sum((-2, -1))[..., None] - 1 - from_bottom  # negative where no card is
    hot = one_hot(from_top, DEPTH) @ columns
    rank, present = hot @ count(RANKS), hot.sum(-1)[..., None]
    of_cards = [
        one_hot(DEPTH * from_top + from_bottom, DEPTH * DEPTH) * present,
        hot * named,
        gap(xp.roll(rank, -1, -1)) * (from_top > 0)[..., None],
        gap(xp.roll(rank, 1, -1)) * (from_bottom > 0)[..., None] * present,
        hot @ follows_waste[..., None, :, None] * (from_top == 0)[..., None],
    ]

    every = xp.ones_like(unseen)
    of_ranks = [
        one_hot((SUITS + 1) * unseen + hot.sum((-3, -2)), (SUITS + 1) ** 2),
        one_hot(every * count(RANKS), RANKS) * named,
        one_hot(every * unseen.sum(-1)[..., None], STOCK + 1),
        waste[..., None],
        follows_waste[..., None],
    ]

    near = count(RANKS)[:, None] + count(3) - 1
    slot, other = count(TABLEAU)[:, None], count(TABLEAU)
    same_column = one_hot(other // DEPTH, COLUMNS) @ one_hot(other // DEPTH, COLUMNS).T
    sides = [same_column * side for side in (other == slot, other > slot, other < slot)]
    return Inputs(
        xp.concatenate(of_cards, -1).reshape(*batch, TABLEAU, COUNTS),
        xp.concatenate(of_ranks, -1),
        present.reshape(*batch, TABLEAU, 1),
        hot.reshape(*batch, TABLEAU, RANKS),
        one_hot(near % RANKS if circular else near, RANKS).reshape(3 * RANKS, RANKS),
        xp.stack(sides, 1).reshape(3 * TABLEAU, TABLEAU),
    )
