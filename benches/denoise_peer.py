"""Runs one peer from file to file, as its users would, and prints the seconds of its compute."""

import argparse
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from PIL import Image

# The two packages have the same interface; cuCIM runs on CUDA.
MODULES = {"scikit-image": "skimage.restoration", "cucim": "cucim.skimage.restoration"}

# The peer's weight is α / 255. This grid brackets the best weight for σ from 5 to 75.
WEIGHTS = np.geomspace(0.01, 0.3, 16)
# The peer then comes within 0.5 levels RMS of the exact minimiser at α = 19.
FIXED_ITERATIONS = 75


def denoiser(peer: str, alpha: float | None) -> Callable[[Any], Any]:
    """A function from a grey image in [0, 1] to its denoised version."""
    restoration = import_module(MODULES[peer])
    tv = restoration.denoise_tv_chambolle

    def fixed(image: Any) -> Any:
        return tv(image, weight=(alpha or 0) / 255, eps=0, max_num_iter=FIXED_ITERATIONS)

    def automatic(image: Any) -> Any:
        grid = {"weight": WEIGHTS.tolist()}
        _, (tried, losses) = restoration.calibrate_denoiser(image, tv, grid, extra_output=True)
        return tv(image, **tried[int(np.argmin([float(loss) for loss in losses]))])

    denoise = automatic if alpha is None else fixed
    if peer == "cucim":
        cupy = import_module("cupy")
        return lambda image: denoise(cupy.asarray(image)).get()
    return denoise


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=MODULES)
    parser.add_argument("input")
    parser.add_argument("output")
    parser.add_argument("--alpha", type=float)
    parser.add_argument("--warm-up", action="store_true", help="compile GPU kernels before timing")
    args = parser.parse_args()

    denoise = denoiser(args.peer, args.alpha)
    # The peers keep single precision, in which they are fastest.
    noisy = np.asarray(Image.open(args.input), dtype=np.float32) / 255
    if args.warm_up:
        denoise(noisy)
    start = time.perf_counter()
    result = denoise(noisy)
    print(time.perf_counter() - start)
    levels = np.clip(np.round(result * 255), 0, 255).astype(np.uint8)
    Image.fromarray(levels).save(args.output, compress_level=1)


if __name__ == "__main__":
    main()
