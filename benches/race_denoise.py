"""Races TV denoising against scikit-image and proxTV, file to file and compute alone."""

import argparse
import json
import os
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from programs import NO_SHADER_CACHE, ROOT, build, run
from scenes import ALPHA, distance, exact_tv, mirrored, with_noise

# Each peer, and our options for the same job.
JOBS = {
    "calibrate_denoiser": ["--prior", "tv"],
    "denoise_tv_chambolle": ["--prior", "tv", "--alpha", str(ALPHA)],
    "tv1_2d": ["--prior", "tv-aniso", "--alpha", str(ALPHA)],
}


def race(peer: str, options: list[str], clean: Any, folder: Path, runs: int) -> None:
    noisy, output, floats = (folder / name for name in ("noisy.png", "output.png", "output.npy"))
    ours = [build(), noisy, "--force", "--quiet", *options, "-o"]
    theirs = [sys.executable, ROOT / "benches/denoise_peer.py", peer, noisy]

    first = median(run(*ours, output, env=NO_SHADER_CACHE)[0] for _ in range(runs))
    run(*ours, output)
    # The two take turns, so that both meet the same load.
    timings = [(run(*ours, output), run(*theirs, output)) for _ in range(runs)]
    process = [median(pair[side][0] for pair in timings) for side in (0, 1)]
    timer = json.loads(run(build("compute"), noisy, "--runs", runs, *options)[1])
    compute = [median(timer["seconds"]), median(float(pair[1][1]) for pair in timings)]

    exact = exact_tv(with_noise(clean), peer != "tv1_2d") if "--alpha" in options else None
    commands = {"denoise-image": [*ours, floats, "--depth", "f32"], peer: [*theirs, floats]}
    print(f"\n{len(clean)}² on {timer['adapter']}, {os.cpu_count()} cores")
    for side, (name, command) in enumerate(commands.items()):
        run(*command)
        psnr = 20 * np.log10(255 / distance(np.load(floats), clean))
        miss = (
            "" if exact is None else f", {distance(np.load(floats), exact):.2f} levels from exact"
        )
        print(f"  {name:21}{process[side]:7.3f} s, compute {compute[side]:6.3f} s", end="")
        print(f", {psnr:.2f} dB{miss}")
    print(
        f"  We are {process[1] / process[0]:.1f}× as fast, {process[1] / first:.1f}× on a first run,"
        f" and {compute[1] / compute[0]:.1f}× in compute",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, default=ROOT / "assets/camera.png", help="clean")
    parser.add_argument("--sides", type=int, nargs="+", default=[512, 2048])
    parser.add_argument("--peers", choices=JOBS, nargs="+", default=list(JOBS))
    parser.add_argument("--runs", type=int, default=3, help="the median counts")
    parser.add_argument("--adapter", default="0")
    args = parser.parse_args()

    with TemporaryDirectory() as folder:
        for side in args.sides:
            clean = mirrored(args.image, side, side)
            Image.fromarray(with_noise(clean)).save(Path(folder) / "noisy.png")
            for peer in args.peers:
                race(peer, [*JOBS[peer], "--adapter", args.adapter], clean, Path(folder), args.runs)


if __name__ == "__main__":
    main()
