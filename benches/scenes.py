"""Test images of any size, and the exact results to which solvers are held."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIGMA = 25
ALPHA = 19
# Accuracy is judged in the top left corner, which is solved exactly with a margin.
CORNER = 192
MARGIN = 64


def mirrored(source: Path, width: int, height: int, mode: str = "L") -> NDArray[np.uint8]:
    """Mirrors the source out to the size, so that its detail per pixel stays the same."""
    pixels = np.asarray(Image.open(source).convert(mode))[:height, :width]
    missing = [(0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0)]
    return np.pad(pixels, missing[: pixels.ndim], mode="symmetric")


def to_levels(values: Any) -> NDArray[np.uint8]:
    return np.asarray(np.clip(np.round(values), 0, 255), np.uint8)


def with_noise(clean: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return to_levels(np.random.default_rng(0).normal(clean, SIGMA))


def exact_tv(noisy: Any, is_isotropic: bool = True) -> NDArray[np.float64]:
    """The corner of the minimiser at ALPHA, by accelerated projected gradients on the dual."""
    y = np.asarray(noisy[: CORNER + MARGIN, : CORNER + MARGIN], np.float64)

    def primal(p: Any) -> Any:
        return y + np.diff(p[0], axis=0, prepend=0) + np.diff(p[1], axis=1, prepend=0)

    dual = ahead = np.zeros((2, *y.shape))
    for iteration in range(1500):
        x = primal(ahead)
        slopes = np.diff(x, axis=0, append=x[-1:]), np.diff(x, axis=1, append=x[:, -1:])
        moved = ahead + np.array(slopes) / 8
        size = np.sqrt(np.sum(moved**2, axis=0)) if is_isotropic else np.abs(moved)
        last, dual = dual, moved / np.maximum(size / ALPHA, 1)
        ahead = dual + iteration / (iteration + 3) * (dual - last)
    return np.asarray(primal(dual)[:CORNER, :CORNER])


def distance(image: Any, exact: NDArray[np.float64]) -> float:
    """RMS, over the part that `exact` covers."""
    rows, columns = exact.shape
    return float(np.sqrt(np.mean((image[:rows, :columns] - exact) ** 2)))
