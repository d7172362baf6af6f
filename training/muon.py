"""The optimiser: Muon (Jordan and others, 2024) for the hidden matrices, and Adam for the rest."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
WEIGHT_DECAY = 0.02
# Adam's rate, as a share of Muon's.
ADAM_SHARE = 0.15


def orthogonalised(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        cubic = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, cubic, matrix, beta=3.4445)
    return matrix


class Muon:
    def __init__(self, model: nn.Module, is_hidden: Callable[[str], bool]) -> None:
        self.model = model
        named = dict(model.named_parameters())
        hidden = {name for name, p in named.items() if p.ndim > 1 and is_hidden(name)}
        self.momenta = [(p, torch.zeros_like(p)) for name, p in named.items() if name in hidden]
        others = [p for name, p in named.items() if name not in hidden]
        self.adam = torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)

    def step(self, loss: Tensor, rate: float) -> None:
        self.model.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, error_if_nonfinite=True)
        self.adam.param_groups[0]["lr"] = ADAM_SHARE * rate
        self.adam.step()
        with torch.no_grad():
            for weights, momentum in self.momenta:
                assert weights.grad is not None
                momentum.lerp_(weights.grad, 1 - MOMENTUM)
                direction = weights.grad.lerp(momentum, MOMENTUM).flatten(1)
                step = orthogonalised(direction).reshape(weights.shape)
                weights.mul_(1 - rate * WEIGHT_DECAY).sub_(step, alpha=rate)
