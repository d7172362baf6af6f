"""Simulated specimens, and what a wide-field microscope records of them."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from scipy import ndimage, signal

from programs import build, run

OFFSET, GAIN, READ_NOISE = 100, 2, 3
OPTICS, VOXEL = "widefield:1.4,520", (0.2, 0.08, 0.08)


def cells(shape: tuple[int, ...], seed: int) -> Any:
    """Nuclei with chromatin, straight fibres and granules."""
    random, voxels = np.random.default_rng(seed), int(np.prod(shape))
    field = ndimage.gaussian_filter(random.standard_normal(shape, np.float32), (5, 12, 12))
    grain = ndimage.gaussian_filter(random.standard_normal(shape, np.float32), (1, 2, 2))
    light = (field > 1.3 * field.std()) * np.exp(0.5 * grain / grain.std())
    for _ in range(voxels // 30_000):
        heading = random.normal(size=3) * [0.2, 1, 1]
        line = np.arange(0, 120, 0.5)[:, None] * heading / np.linalg.norm(heading)
        places = (random.random(3) * shape + line).astype(int) % shape
        np.add.at(light, tuple(places.T), random.uniform(2, 8))
    granules = random.integers(0, shape, (voxels // 10_000, 3))
    light[tuple(granules.T)] += random.uniform(20, 100, len(granules))
    return ndimage.gaussian_filter(light, (0.6, 1, 1))


def save(path: Path, volume: Any) -> Path:
    metadata = {"axes": "ZYX", "spacing": VOXEL[0], "unit": "um"}
    resolution = (1 / VOXEL[2], 1 / VOXEL[1])
    tifffile.imwrite(path, volume, imagej=True, resolution=resolution, metadata=metadata)
    return path


def psf_in(folder: Path) -> Any:
    """Writes the product's own model of the optics to `psf.tif`."""
    small = save(folder / "small.tif", np.random.default_rng(0).random((2, 16, 16), np.float32))
    outputs = ["-o", folder / "unused.tif", "--save-psf", folder / "psf.tif", "--force", "--quiet"]
    run(build(), small, "--psf", OPTICS, "--alpha", 1, *outputs)
    return tifffile.imread(folder / "psf.tif")


def recorded(shape: tuple[int, ...], psf: Any, peak: float) -> tuple[Any, Any]:
    """The truth and the camera's counts. The specimen goes on beyond the stack."""
    scene = cells(tuple(np.add(shape, psf.shape) - 1), seed=5)
    hazy = signal.fftconvolve(scene, psf, "valid").clip(0)
    inner = scene[tuple(slice(n // 2, -(n // 2)) for n in psf.shape)]
    random, scale = np.random.default_rng(6), peak / hazy.max()
    counts = random.normal(OFFSET + GAIN * random.poisson(2 + scale * hazy), READ_NOISE)
    return OFFSET + GAIN * (2 + scale * inner), np.rint(counts).astype(np.uint16)


def gain(data: Any, result: Any, truth: Any) -> float:
    """How far the error fell, in dB."""
    return float(10 * np.log10(np.mean((data - truth) ** 2) / np.mean((result - truth) ** 2)))
