"""Runs one peer from file to file, as its users would, and prints the seconds of its compute."""

import argparse
import time
from importlib import import_module
from typing import Any

import numpy as np
from PIL import Image

from scenes import ALPHA, to_levels

# The peer's weight is α / 255. This grid brackets the best weight for σ from 5 to 75.
WEIGHTS = np.geomspace(0.01, 0.3, 16)


def calibrated(restoration: Any, image: Any) -> Any:
    """`restoration` is the module of scikit-image or of cuCIM, which have one interface."""
    tv, grid = restoration.denoise_tv_chambolle, {"weight": WEIGHTS.tolist()}
    _, (tried, losses) = restoration.calibrate_denoiser(image, tv, grid, extra_output=True)
    return tv(image, **tried[int(np.argmin([float(loss) for loss in losses]))])


def chambolle(restoration: Any, image: Any, iterations: int = 75) -> Any:
    """75 iterations come within 0.5 levels RMS of the exact minimiser."""
    return restoration.denoise_tv_chambolle(image, ALPHA / 255, eps=0, max_num_iter=iterations)


def prox_tv(module: Any, image: Any) -> Any:
    return module.tv1_2d(image.astype(np.float64), ALPHA / 255, n_threads=2, max_iters=4)


PEERS = {
    "calibrate_denoiser": ("skimage.restoration", calibrated),
    "denoise_tv_chambolle": ("skimage.restoration", chambolle),
    "tv1_2d": ("prox_tv", prox_tv),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("input")
    parser.add_argument("output", help="a .npy file is not rounded")
    args = parser.parse_args()

    name, denoise = PEERS[args.peer]
    module = import_module(name)
    # scikit-image keeps single precision, in which it is fastest.
    noisy = np.asarray(Image.open(args.input), dtype=np.float32) / 255
    start = time.perf_counter()
    result = denoise(module, noisy)
    print(time.perf_counter() - start)
    if args.output.endswith(".npy"):
        np.save(args.output, 255 * result)
    else:
        Image.fromarray(to_levels(255 * result)).save(args.output, compress_level=1)


if __name__ == "__main__":
    main()
