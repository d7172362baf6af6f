"""The noise estimator. `src/noise/estimator.rs` runs the same layers.

It reads the features of all cells of a channel. Twice, each cell hears what the others show: all
of them, and those about as bright as itself.
"""

import torch
from torch import Tensor, nn

from bands import BANDS
from features import FEATURES

WIDTH = 96
HEADS = 4
BRIGHTNESS_BINS = 5
MOST_SCORE = 6.0


class Exchange(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scores = nn.Linear(WIDTH, HEADS)
        self.own = nn.Linear(WIDTH, WIDTH)
        self.all = nn.Linear(WIDTH, WIDTH, bias=False)
        self.alike = nn.Linear(WIDTH, WIDTH, bias=False)
        self.out = nn.Linear(WIDTH, WIDTH)

    def forward(self, state: Tensor, tents: Tensor) -> Tensor:
        weights = (MOST_SCORE * (self.scores(state) / MOST_SCORE).tanh()).exp()
        weights = weights.repeat_interleave(WIDTH // HEADS, -1)
        sums, totals = tents.mT @ (weights * state), tents.mT @ weights + 1e-6
        of_all = self.all(sums.sum(1, keepdim=True) / totals.sum(1, keepdim=True))
        heard = tents @ (self.alike(sums / totals) + of_all)
        return state + self.out((self.own(state) + heard).relu())


class Estimator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Linear(FEATURES, WIDTH)
        self.first = nn.Linear(WIDTH, WIDTH)
        self.exchanges = nn.ModuleList(Exchange() for _ in range(2))
        self.last = nn.Linear(WIDTH, WIDTH)
        self.tail = nn.Linear(WIDTH, 3 * BANDS + 2)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each cell: the logarithm of the noise's energy in each band over the reference level,
        the logarithm of the mean error of that, and the tails and the compression."""
        places = features[..., -1:] * (BRIGHTNESS_BINS - 1) - torch.arange(BRIGHTNESS_BINS)
        tents = (1 - places.abs()).relu()
        state = self.first(self.head(features).relu())
        for exchange in self.exchanges:
            state = exchange(state, tents)
        answers = self.tail(self.last(state).relu())
        guesses, trust, errors, traits = answers.split([BANDS, BANDS, BANDS, 2], -1)
        # A plain cell holds nothing but noise, so its own energy is the answer.
        return guesses.lerp(2 * features[..., :BANDS], trust.sigmoid()), errors, traits
