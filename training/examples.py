"""The denoiser's examples: captures, with their noise described as the product would describe it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from bands import BANDS, Array, by_band, cells, coefficients
from denoiser import in_sigmas
from sensors import Capture, in_channels

CAPTURE_SIDE = 128
CROP_SIDE = 64
# A crop is shown twice, the second time upside down, and waits among this many.
WAITING = 400
# The shares of the pixels, from dark to light, at which the curve of the variance has a new knot.
KNOT_SHARES = np.array([0.2, 0.4, 0.6, 0.8, 0.92, 0.98])
# An error on a small spot counts this many times more.
SPOT_WEIGHT = 14.0
LEAST_DOUBT = 0.03


@dataclass
class Batch:
    contrast: Tensor
    noise: Tensor
    weights: Tensor
    traits: Tensor


def local_means(planes: Array) -> Tensor:
    """Over 8×8 pixels, at every fourth."""
    return functional.avg_pool2d(torch.from_numpy(planes), 8, 4)


def sigma_by_brightness(noise: Array, guide: Array) -> Array:
    """The standard deviation at each pixel, as a function of the guide's local mean."""
    brightness, energies = local_means(guide[None])[0].numpy(), local_means(noise**2).numpy()
    order = np.argsort(brightness, axis=None)
    bins = np.split(order, (KNOT_SHARES * len(order)).astype(int))
    knots = [brightness.flat[members].mean() for members in bins]
    variances = [np.interp(brightness, knots, [e.flat[m].mean() for m in bins]) for e in energies]
    floor = 0.01 * energies.mean((1, 2), keepdims=True) + 1e-4 * energies.mean() + 1e-12
    coarse = torch.from_numpy(np.sqrt(np.maximum(variances, floor)).astype(np.float32))
    fine = functional.interpolate(coarse[None], scale_factor=4, mode="bilinear")
    return functional.pad(fine, (2, 2, 2, 2), "replicate")[0].numpy()


def tails(noise: Array) -> float:
    """0 for Gaussian noise, and up to 2 for heavier tails."""
    return float(
        np.clip(np.log((noise**4).mean() / (3 * (noise**2).mean() ** 2 + 1e-30) + 1e-9), 0, 2)
    )


def described(rng: Generator, capture: Capture) -> tuple[Array, Array]:
    """The σ at each pixel and the traits, both with errors such as an estimate has."""
    noisy, noise = in_channels(capture.noisy), in_channels(capture.noisy - capture.clean)
    spectra, heaviness, doubt = np.zeros((len(noise), BANDS)), 0.0, LEAST_DOUBT
    if capture.sigma is not None and rng.random() < 0.9:
        sigma = np.full_like(noise, capture.sigma)
    else:
        doubt = rng.uniform(0.05, 0.3)
        sigma = sigma_by_brightness(noise / capture.places, noisy[0]) * capture.places
        powers = by_band(coefficients(cells(noise / sigma)) ** 2).mean(1)
        if abs(np.log(powers + 1e-9)).max() > 0.35:
            tilts = np.linspace(1, -1, BANDS) * (np.arange(BANDS) < BANDS - 2)
            errors = rng.normal(size=(len(noise), 1)) * tilts + 0.5 * rng.normal(size=powers.shape)
            spectra = np.clip(np.log(powers + 1e-9) + doubt * errors, -6, 4)
        heaviness = tails(noise[0] / sigma[0]) * rng.uniform(0.6, 1.2)
        mean = np.sqrt((sigma**2).mean((1, 2), keepdims=True))
        sigma = mean * (sigma / mean) ** (1 + doubt * rng.normal(-0.3, 0.7))
    sigma = sigma * np.exp(
        doubt * (0.45 * rng.normal() + 0.2 * rng.normal(size=(len(noise), 1, 1)))
    )
    levels = 0.5 * np.log((sigma**2).mean((1, 2)))
    is_colour = len(noise) == 3
    traits = [
        0.5 * spectra[0],
        0.5 * spectra[1:].mean(0) if is_colour else np.zeros(BANDS),
        [1, *np.clip(levels[1:] - levels[0], -3, 3)] if is_colour else np.zeros(3),
        [heaviness, capture.compression * rng.uniform(0.7, 1.2), 4 * doubt],
    ]
    return sigma.astype(np.float32), np.concatenate(traits, dtype=np.float32)


def crops(rng: Generator, capture: Capture) -> list[tuple[Array, Array]]:
    """Each has the contrast, the noise and the weights of three channels, and then the traits."""
    sigma, traits = described(rng, capture)
    noisy, clean = (in_channels(p).astype(np.float32) for p in (capture.noisy, capture.clean))
    planes = np.zeros((3, 3, *noisy.shape[1:]), np.float32)
    planes[0, : len(noisy)] = in_sigmas(torch.tensor(noisy[None]), torch.tensor(sigma[None]))[0]
    planes[1, : len(noisy)] = (noisy - clean) / sigma
    # Between the squared error in samples, which bright stars would rule, and that in σ.
    planes[2, : len(noisy)] = np.minimum(sigma / np.median(sigma), 4) ** 1.5
    planes[2] *= 1 + SPOT_WEIGHT * capture.spots
    return [(crop, traits) for crop in np.moveaxis(cells(planes, CROP_SIDE), 2, 0)]


def batches(rng: Generator, draw: Callable[[], Capture], size: int) -> Iterator[Batch]:
    waiting: list[tuple[Array, Array]] = []
    while True:
        while len(waiting) < WAITING:
            new = crops(rng, draw())
            waiting += new + [(planes[..., ::-1, ::-1], traits) for planes, traits in new]
        chosen = [waiting.pop(rng.integers(len(waiting))) for _ in range(size)]
        planes, traits = (torch.from_numpy(np.stack(part)) for part in zip(*chosen, strict=True))
        yield Batch(planes[:, 0], planes[:, 1], planes[:, 2], traits)
