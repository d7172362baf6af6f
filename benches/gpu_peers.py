"""Solvers on CUDA. Each maps a device array in [0, 1] and a count of iterations to its result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy import fft

from deblur_peer import transfer
from denoise_peer import calibrated, chambolle
from scenes import ALPHA

torch = import_module("torch")
# On the CPU the torch peers serve only to try this script.
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@dataclass
class Peer:
    solve: Callable[[Any, int], Any]
    # Sees a torch tensor as the array that `solve` takes, without a copy.
    view: Callable[[Any], Any] = lambda tensor: tensor
    iterates: bool = True

    def upload(self, levels: Any) -> Any:
        tensor = torch.from_numpy(levels).to(DEVICE)
        return self.view(tensor.float() / np.iinfo(levels.dtype).max)

    def floats(self, levels: Any, iterations: int) -> Any:
        return torch.from_dlpack(self.solve(self.upload(levels), iterations)).cpu().numpy()

    def host_to_host(self, levels: Any, iterations: int) -> Any:
        """In the sample type of the input, as our library works."""
        result = torch.from_dlpack(self.solve(self.upload(levels), iterations))
        rounded = (result.clamp(0, 1) * np.iinfo(levels.dtype).max).round()
        return rounded.to(torch.from_numpy(levels).dtype).cpu()


def wait() -> None:
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def cucim() -> Peer:
    restoration = import_module("cucim.skimage.restoration")
    return Peer(partial(chambolle, restoration), import_module("cupy").from_dlpack)


def cucim_calibrated() -> Peer:
    restoration = import_module("cucim.skimage.restoration")
    view = import_module("cupy").from_dlpack
    return Peer(lambda y, _: calibrated(restoration, y), view, iterates=False)


def ccpi() -> Peer:
    solver = import_module("ccpi.filters.regularisersCuPy").PD_TV
    return Peer(lambda y, n: solver(y, ALPHA / 255, n), import_module("cupy").from_dlpack)


def torch_tv() -> Peer:
    """Accelerated projected gradients on the dual, with each iteration compiled."""
    pad = torch.nn.functional.pad

    def primal(y: Any, p: Any) -> Any:
        return y + p[0] - pad(p[0, :-1], (0, 0, 1, 0)) + p[1] - pad(p[1, :, :-1], (1, 0))

    def iterate(y: Any, dual: Any, last: Any, momentum: Any) -> Any:
        ahead = dual + momentum * (dual - last)
        x = primal(y, ahead)
        down = ahead[0] + pad(x[1:] - x[:-1], (0, 0, 0, 1)) / 8
        across = ahead[1] + pad(x[:, 1:] - x[:, :-1], (0, 1)) / 8
        size = (down * down + across * across).sqrt()
        return torch.stack([down, across]) / (size * (255 / ALPHA)).clamp(min=1)

    step, finish = torch.compile(iterate), torch.compile(primal)

    def solve(y: Any, iterations: int) -> Any:
        counts = torch.arange(iterations, device=DEVICE)
        dual, last = y.new_zeros((2, *y.shape)), y.new_zeros((2, *y.shape))
        for momentum in counts / (counts + 3):
            dual, last = step(y, dual, last, momentum), dual
        return finish(y, dual)

    return Peer(solve)


def torch_admm(shape: tuple[int, int], alpha: float) -> Peer:
    """Over-relaxed ADMM for periodic TV deblurring. On CUDA, torch.fft is cuFFT."""
    rho, relaxation = 16 * alpha, 1.8
    frequencies = np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])
    roughness = sum(4 * np.sin(np.pi * axis) ** 2 for axis in frequencies)
    gain = 1 / (np.abs(transfer(shape)) ** 2 + rho * roughness)
    on_data = torch.tensor(np.conj(transfer(shape)) * gain, dtype=torch.complex64, device=DEVICE)
    on_split = torch.tensor(rho * gain, dtype=torch.float32, device=DEVICE)

    def shrunk(t: Any) -> Any:
        size = (t[0] * t[0] + t[1] * t[1]).sqrt()
        return t * (1 - alpha / rho / size.clamp(min=alpha / rho))

    def advance(x: Any, t: Any) -> tuple[Any, Any]:
        """t is z + u. Also returns Dᵀ(z − u)."""
        t = t + relaxation * (torch.stack([x.roll(-1, 0) - x, x.roll(-1, 1) - x]) - shrunk(t))
        handed = 2 * shrunk(t) - t
        return t, handed[0].roll(1, 0) - handed[0] + handed[1].roll(1, 1) - handed[1]

    step = torch.compile(advance)

    def solve(y: Any, iterations: int) -> Any:
        matched, x, t = on_data * torch.fft.rfft2(y), y, y.new_zeros((2, *shape))
        for _ in range(iterations):
            t, handed = step(x, t)
            x = torch.fft.irfft2(torch.addcmul(matched, on_split, torch.fft.rfft2(handed)), shape)
        return x

    return Peer(solve)


def richardson_lucy(shape: tuple[int, ...], psf: Any, offset: float) -> Peer:
    """On a volume that is mirrored by the PSF's reach. `offset` is a share of white."""
    reach = [side // 2 for side in psf.shape]
    size = [fft.next_fast_len(n + 2 * r, True) for n, r in zip(shape, reach, strict=True)]
    placed = np.pad(psf, [(0, n - side) for n, side in zip(size, psf.shape, strict=True)])
    placed = np.roll(placed, np.negative(reach), (0, 1, 2))
    forward = torch.fft.rfftn(torch.tensor(placed, device=DEVICE))
    back = forward.conj().resolve_conj()
    margins = [(r, padded - n - r) for n, padded, r in zip(shape, size, reach, strict=True)]
    inside = tuple(slice(r, r + n) for n, r in zip(shape, reach, strict=True))

    def solve(y: Any, iterations: int) -> Any:
        light = (y - offset).clamp(min=0)[None]
        light = torch.nn.functional.pad(light, sum(margins[::-1], ()), "reflect")[0]
        x = light.mean().expand_as(light)
        for _ in range(iterations):
            ratio = light / torch.fft.irfftn(torch.fft.rfftn(x) * forward, size).clamp(min=1e-9)
            x = x * torch.fft.irfftn(torch.fft.rfftn(ratio) * back, size)
        return (x[inside] + offset).contiguous()

    return Peer(solve)
