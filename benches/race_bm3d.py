"""Races the default against the bm3d package, file to file. Only the peer is told σ."""

import argparse
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from programs import NO_SHADER_CACHE, ROOT, build, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, nargs="+", help="clean, 8-bit")
    parser.add_argument("--sigma", type=float, default=25)
    parser.add_argument("--runs", type=int, default=1, help="the median counts")
    args = parser.parse_args()
    program, random = build(), np.random.default_rng(0)

    columns = ["bm3d dB", "ours dB", "bm3d s", "ours s", "first run s", "times as fast"]
    print(" " * 16 + "".join(f"{column:>14}" for column in columns))
    rows = []
    with TemporaryDirectory() as folder:
        noisy, output = Path(folder) / "noisy.npy", Path(folder) / "output.npy"
        peer = [sys.executable, ROOT / "benches/bm3d_peer.py", noisy, output, args.sigma]
        ours = [program, noisy, "-o", output, "--force", "--quiet"]
        for image in args.images:
            clean = np.asarray(Image.open(image), np.float64)
            np.save(noisy, random.normal(clean, args.sigma).astype(np.float32))
            first = run(*ours, env=NO_SHADER_CACHE)[0]
            run(*ours)
            psnrs, seconds = [], []
            for command in peer, ours:
                seconds.append(median(run(*command)[0] for _ in range(args.runs)))
                psnrs.append(10 * np.log10(255**2 / np.mean((np.load(output) - clean) ** 2)))
            rows.append([*psnrs, *seconds, first, seconds[0] / seconds[1]])
            print(f"{image.stem:16}" + "".join(f"{value:14.2f}" for value in rows[-1]), flush=True)
    print(f"{'mean':16}" + "".join(f"{value:14.2f}" for value in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
