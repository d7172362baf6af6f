"""Races denoise-image against each installed peer, file to file and compute alone."""

import argparse
import json
import os
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from programs import NO_SHADER_CACHE, ROOT, build, run

SIGMA = 25
JOBS = {"automatic TV": [], "TV at α = 19": ["--alpha", "19"]}


@dataclass
class Result:
    process_seconds: float
    compute_seconds: float
    psnr: float


@dataclass
class Scene:
    clean: Path
    noisy: Path
    output: Path

    def psnr(self) -> float:
        clean, output = (np.asarray(Image.open(file), float) for file in (self.clean, self.output))
        return float(10 * np.log10(255**2 / np.mean((clean - output) ** 2)))


def make_scene(source: Path, side: int, folder: Path) -> Scene:
    """Mirrors the source out to the size, so that its detail per pixel stays the same."""
    grey = np.asarray(Image.open(source).convert("L"))[:side, :side]
    clean = np.pad(grey, [(0, side - length) for length in grey.shape], mode="symmetric")
    noisy = clean + np.random.default_rng(0).normal(0, SIGMA, clean.shape)
    scene = Scene(*(folder / f"{name}.png" for name in ("clean", "noisy", "output")))
    Image.fromarray(clean).save(scene.clean)
    Image.fromarray(np.clip(np.round(noisy), 0, 255).astype(np.uint8)).save(scene.noisy)
    return scene


def race_ours(scene: Scene, options: list[str], runs: int) -> tuple[Result, float]:
    """Also returns the time of a first run, before the driver has cached the shaders."""
    program, timer = build("--bin", "denoise-image"), build("--bench", "compute")
    command = [program, scene.noisy, "-o", scene.output, "--force", "--quiet", *options]
    first = median(run(*command, env=NO_SHADER_CACHE)[0] for _ in range(runs))
    run(*command)
    process = median(run(*command)[0] for _ in range(runs))
    compute = median(json.loads(run(timer, scene.noisy, "--runs", runs, *options)[1])["seconds"])
    return Result(process, compute, scene.psnr()), first


def race_peer(peer: str, scene: Scene, options: list[str], runs: int) -> Result:
    command = [
        sys.executable,
        ROOT / "benches/denoise_peer.py",
        peer,
        scene.noisy,
        scene.output,
        *options,
    ]
    timings = [run(*command) for _ in range(runs)]
    warm = [run(*command, "--warm-up") for _ in range(runs)] if peer == "cucim" else timings
    compute = median(float(printed) for _, printed in warm)
    return Result(median(seconds for seconds, _ in timings), compute, scene.psnr())


def row(name: str, result: Result) -> str:
    times = f"{result.process_seconds:8.3f} s {result.compute_seconds:8.3f} s"
    return f"  {name:14}{result.psnr:6.2f} dB {times}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, default=ROOT / "assets/camera.png", help="clean")
    parser.add_argument("--sides", type=int, nargs="+", default=[512, 2048])
    parser.add_argument("--runs", type=int, default=3, help="the median counts")
    parser.add_argument("--adapter", default="0")
    args = parser.parse_args()

    ours = ["--prior", "tv", "--adapter", args.adapter]
    timing = run(build("--bench", "compute"), "--runs", 0, *ours)[1]
    print(f"Adapter: {json.loads(timing)['adapter']}; {os.cpu_count()} CPU cores")
    peers = ["scikit-image"] + (["cucim"] if find_spec("cucim") else [])
    print(f"Peers: {', '.join(peers)}")

    with TemporaryDirectory() as folder:
        for side in args.sides:
            scene = make_scene(args.image, side, Path(folder))
            for job, options in JOBS.items():
                print(f"\n{f'{job}, {side}²':21}PSNR    process    compute")
                result, first = race_ours(scene, ours + options, args.runs)
                print(f"{row('denoise-image', result)}   first run: {first:.3f} s")
                for peer in peers:
                    other = race_peer(peer, scene, options, args.runs)
                    print(
                        f"{row(peer, other)}   we are"
                        f" {other.process_seconds / result.process_seconds:.1f}× as fast in all"
                        f" ({other.process_seconds / first:.1f}× on a first run),"
                        f" {other.compute_seconds / result.compute_seconds:.1f}× in compute",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
