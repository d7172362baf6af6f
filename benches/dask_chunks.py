"""Sets Dask's result beside that of the array in one piece. It needs the package with its `dask` extra."""

import argparse
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

import specimens


def compare(name: str, clean: Any, sigma: float, chunks: tuple[int, ...], **options: Any) -> None:
    restore = import_module("denoise_image").restore
    noisy = (clean + np.random.default_rng(1).normal(0, sigma, clean.shape)).astype("f4")
    lazy = import_module("dask.array").from_array(noisy, chunks)
    difference = restore(lazy, **options).compute() - restore(noisy, **options)
    print(f"{name}: {np.sqrt(np.mean(difference**2)) / sigma:.3f} σ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="of at least 300×300 pixels")
    photo = np.asarray(Image.open(parser.parse_args().photo).convert("L"), float)[:300]
    strip = np.pad(photo, [(0, 0), (0, 3000)], "symmetric")[:, :3000] * np.linspace(0.6, 1, 3000)
    compare("A photograph", strip, 15, (300, 700))
    pan = np.stack([photo[100:164, frame // 2 :][:, :64] for frame in range(100)])
    compare("A movie", pan, 15, (30, 64, 64), axes="TYX")
    compare("A volume", 100 + 60 * specimens.cells((90, 48, 48), 3), 15, (30, 48, 48), axes="ZYX")
    blurred = ndimage.gaussian_filter(strip[:160], 1.3)
    for width in 1500, 3000:
        compare(f"A PSF, {width} wide", blurred[:, :width], 3, (160, 500), psf="gaussian:1.3")
    volume = ndimage.gaussian_filter(100 + 60 * specimens.cells((40, 40, 260), 3), 1.3)
    psf = ndimage.gaussian_filter(np.pad([[[1.0]]], 4), 1.3)
    compare("A 3-D PSF", volume, 3, (40, 40, 90), axes="ZYX", psf=psf)


if __name__ == "__main__":
    main()
