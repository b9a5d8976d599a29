"""What RecurrentPPO remembers: for each rank, something of when it was the waste's top."""

import torch
from torch import Tensor, nn

from golf_env.cards import RANKS
from golf_env.observation import GRID, WASTE_ROW

State = tuple[Tensor, Tensor]  # the LSTM's hidden and cell states, (layers, sequences, 13 * size)

_INPUT_SCALE, _OUTPUT_SCALE, _FORGET_BIAS = 1, 4, 5


class RankMemory(nn.Module):
    """One small LSTM that every rank runs apart, so what is learnt for one holds for all.

    The waste's top is all that a later observation no longer shows, so it is the only input.
    """

    def __init__(self, size: int, layers: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(1, size, layers, batch_first=True)
        self.num_layers, self.hidden_size = layers, RANKS * size  # as RecurrentPPO asks an LSTM
        with torch.no_grad():
            for name, weights in self.lstm.named_parameters():
                if not name.startswith("weight_ih"):
                    weights.zero_()
                else:
                    weights.uniform_(-_INPUT_SCALE, _INPUT_SCALE)
                if name.startswith("bias_ih"):
                    weights[size : 2 * size] = _FORGET_BIAS  # it starts by keeping all

    def forward(self, observations: Tensor, state: State, starts: Tensor) -> tuple[Tensor, State]:
        """Rows are sequences of one length, end to end. SB3 cuts them where hands start."""
        layers, sequences, _ = state[0].shape
        goes_on = 1 - starts.view(sequences, -1)[:, :1]
        by_rank = [(each * goes_on).reshape(layers, sequences * RANKS, -1) for each in state]
        wastes = observations.view(sequences, -1, *GRID)[:, :, WASTE_ROW]
        outputs, (hidden, cell) = self.lstm(wastes.mT.flatten(0, 1)[..., None], by_rank)
        by_step = outputs.unflatten(0, (sequences, RANKS)).transpose(1, 2)
        memory = _OUTPUT_SCALE * by_step.reshape(len(observations), -1)
        return memory, (hidden.view_as(state[0]), cell.view_as(state[1]))
