"""Races volumes against Richardson-Lucy and the bm4d package, and checks the optics and the scaling.

Our times are from file to file. The peers' leave out starting and files, and they are told the
offset or σ.
"""

import argparse
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tifffile
from scipy import ndimage
from skimage.restoration import richardson_lucy

import specimens
from programs import build, run
from specimens import OFFSET, VOXEL, gain, save

RL_ITERATIONS = 60


def ours(folder: Path, data: Any, *options: object) -> tuple[float, Any]:
    output = folder / "output.tif"
    files = [save(folder / "input.tif", data), "-o", output, "--force", "--quiet"]
    return run(build(), *files, "--depth", "f32", *options)[0], tifffile.imread(output)


def deconvolve(folder: Path) -> None:
    psf = specimens.psf_in(folder)
    truth, data = specimens.recorded((48, 256, 256), psf, 300)
    start = time.perf_counter()
    light = (data.astype(np.float32) - OFFSET).clip(0)
    theirs = OFFSET + richardson_lucy(light, psf, RL_ITERATIONS, clip=False)
    their_seconds = time.perf_counter() - start
    ours(folder, data, "--psf", folder / "psf.tif")
    seconds, result = ours(folder, data, "--psf", folder / "psf.tif")
    # The peer knows nothing of borders, so the inside is scored too.
    inside = tuple(slice(n // 2, -(n // 2)) for n in psf.shape)
    for name, taken, x in ("richardson_lucy", their_seconds, theirs), ("ours", seconds, result):
        gains = gain(data, x, truth), gain(data[inside], x[inside], truth[inside])
        print(f"{name:16}{taken:7.1f} s{gains[0]:+7.2f} dB, inside{gains[1]:+7.2f} dB")


def denoise(folder: Path) -> None:
    cells, random = specimens.cells((32, 128, 128), seed=7), np.random.default_rng(8)
    field = ndimage.gaussian_filter(random.standard_normal(cells.shape), 5)
    tissues = ndimage.gaussian_filter(np.digitize(field / field.std(), [-0.8, 0, 0.8]) * 2.0, 0.6)
    for name, truth in ("cells", 20 * cells / cells.max()), ("tissues", tissues):
        data = random.normal(truth, 1).astype(np.float32)
        start = time.perf_counter()
        theirs = import_module("bm4d").bm4d(data, 1.0)
        their_seconds = time.perf_counter() - start
        apart = ours(folder, data, "--planes", "apart")[1]
        ours(folder, data[:4])
        seconds, result = ours(folder, data)
        print(
            f"{name:8} bm4d {gain(data, theirs, truth):.2f} dB in {their_seconds:.1f} s; "
            f"ours {gain(data, result, truth):.2f} dB in {seconds:.1f} s; "
            f"planes apart {gain(data, apart, truth):.2f} dB"
        )


def optics(folder: Path) -> None:
    psf = specimens.psf_in(folder)
    theirs = import_module("psfmodels").make_psf(
        psf.shape[0], psf.shape[1], dxy=VOXEL[1], dz=VOXEL[0], NA=1.4, wvl=0.52,
        ni=1.515, ni0=1.515, ns=1.515, model="scalar", oversample_factor=5,
    )  # fmt: skip
    theirs /= theirs.sum()
    print(f"psfmodels differs by at most {abs(theirs - psf).max() / psf.max():.2%} of the peak")


def scaling(folder: Path) -> None:
    data = specimens.recorded((64, 256, 256), specimens.psf_in(folder), 300)[1]
    for side in 256, 512, 1024:
        volume = np.pad(data, [(0, 0), (0, side - 256), (0, side - 256)], "symmetric")
        seconds = ours(folder, volume, "--psf", folder / "psf.tif", "--max-memory", "512M")[0]
        print(f"{side}×{side}×64: {seconds:.0f} s, {1e6 * seconds / volume.size:.1f} µs a voxel")


def main() -> None:
    parts = {part.__name__: part for part in (optics, deconvolve, denoise, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    for name in parser.parse_args().parts:
        with TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
