"""The denoiser. `src/solver/network` runs the same layers in WGSL.

It is a U-Net (Ronneberger, Fischer and Brox, 2015) of residual blocks on a 2×2 pixel shuffle. The
kind of noise sets a gain and a bias for each feature, as in FiLM (Perez and others, 2018).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bands import BANDS

WIDTHS = (32, 64, 96)
# The bands of luma and chroma, then: colour or not, the two chroma levels, tails, compression, doubt.
TRAITS = 2 * BANDS + 6
PYRAMID_LEVELS = 4
# In σ. Stronger contrast is cut off, so the layers never meet a value that they were not trained on.
MOST_CONTRAST = 24.0
INPUT_SCALE = 0.5


def enlarged(planes: Tensor) -> Tensor:
    return functional.interpolate(planes, scale_factor=2, mode="bilinear")


def in_sigmas(data: Tensor, sigma: Tensor, levels: int = PYRAMID_LEVELS) -> Tensor:
    """The data's Laplacian pyramid in units of the local σ, limited, and added up without its top."""
    coarse = functional.avg_pool2d(data, 2)
    detail = ((data - enlarged(coarse)) / sigma).clamp(-MOST_CONTRAST, MOST_CONTRAST)
    if levels == 1:
        return detail
    return detail + enlarged(in_sigmas(coarse, functional.avg_pool2d(sigma, 2), levels - 1))


class Block(nn.Module):
    """Half of its features gate the others (Dauphin and others, 2017)."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.second = nn.Conv2d(width // 2, width, 3, padding=1, bias=False)
        self.tuning = nn.Linear(hidden, 2 * width)
        for parameter in (self.tuning.weight, self.tuning.bias):
            nn.init.zeros_(parameter)
        self.tuning.bias.data[-width // 2 :] = 0.3
        self.second.weight.data *= 0.3

    def forward(self, features: Tensor, kind: Tensor) -> Tensor:
        gain, bias = self.tuning(kind)[..., None, None].chunk(2, dim=1)
        values, gates = torch.addcmul(bias, self.first(features), 1 + gain).chunk(2, dim=1)
        return features + self.second(values * functional.hardtanh(gates))


class Denoiser(nn.Module):
    def __init__(self, hidden: int = 48) -> None:
        super().__init__()
        fine, middle, coarse = WIDTHS
        self.kind = nn.Linear(TRAITS, hidden)
        self.head = nn.Conv2d(12, fine, 3, padding=1, bias=False)
        self.blocks = nn.ModuleList(Block(w, hidden) for w in (fine, middle, coarse, middle, fine))
        steps = ((fine, middle), (middle, coarse))
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, stride=2, bias=False) for a, b in steps)
        self.up = nn.ModuleList(nn.Conv2d(b, 4 * a, 1, bias=False) for a, b in steps)
        self.tail = nn.Conv2d(fine, 12, 3, padding=1, bias=False)

    def forward(self, contrast: Tensor, traits: Tensor) -> Tensor:
        """The noise in σ, from `in_sigmas` of luma and chroma. Grey has zeros for chroma."""
        kind = self.kind(traits).relu()
        shuffled = functional.pixel_unshuffle(INPUT_SCALE * contrast, 2)
        fine = self.blocks[0](
            self.head(shuffled.contiguous(memory_format=torch.channels_last)), kind
        )
        middle = self.blocks[1](self.down[0](fine), kind)
        coarse = self.blocks[2](self.down[1](middle), kind)
        middle = self.blocks[3](middle + functional.pixel_shuffle(self.up[1](coarse), 2), kind)
        fine = self.blocks[4](fine + functional.pixel_shuffle(self.up[0](middle), 2), kind)
        return functional.pixel_shuffle(self.tail(fine), 2)
