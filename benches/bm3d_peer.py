"""Runs the bm3d package from file to file: bm3d_peer.py NOISY.npy OUTPUT.npy SIGMA"""

import sys
from importlib import import_module

import numpy as np


def main() -> None:
    source, output, sigma = sys.argv[1:]
    bm3d, noisy = import_module("bm3d"), np.load(source)
    denoise = bm3d.bm3d_rgb if noisy.ndim == 3 else bm3d.bm3d
    np.save(output, denoise(noisy, float(sigma)))


if __name__ == "__main__":
    main()
