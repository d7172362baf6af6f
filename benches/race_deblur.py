"""Races TV deblurring against each peer, whole process, to the same objective value."""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from deblur_peer import BOX_SIDE, PEAK, PEERS, objective, read, transfer
from programs import ROOT, build, run
from scenes import mirrored

# For samples in [0, 1].
SIGMA = 0.005
ALPHA = 2e-4


def blurred_scene(source: Path, side: int) -> NDArray[np.uint16]:
    """The scene leaves headroom, so that no solution is clipped when it is saved."""
    scene = 0.2 + 0.6 * mirrored(source, side, side) / 255
    blurred = np.fft.irfft2(np.fft.rfft2(scene) * transfer(scene.shape), scene.shape)
    noisy = blurred + np.random.default_rng(0).normal(0, SIGMA, scene.shape)
    return np.asarray(np.round(noisy * PEAK), np.uint16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, default=ROOT / "assets/camera.png", help="clean")
    parser.add_argument("--sides", type=int, nargs="+", default=[512, 2048])
    parser.add_argument("--peers", choices=PEERS, nargs="+", default=list(PEERS))
    parser.add_argument("--patience", default="60", help="seconds that a peer may take")
    parser.add_argument("--adapter", default="0")
    args = parser.parse_args()
    program = build()

    with TemporaryDirectory() as folder:
        blurred, output = Path(folder) / "blurred.png", Path(folder) / "output.png"
        common = [program, blurred, "-o", output, "--force", "--quiet", "--json", "--prior", "tv"]
        common += ["--psf", f"box:{BOX_SIDE}", "--border", "periodic", "--adapter", args.adapter]
        for side in args.sides:
            Image.fromarray(blurred_scene(args.image, side)).save(blurred)
            run(*common)
            searched, line = run(*common)
            chosen = run(*common, "--alpha", json.loads(line)["alpha"][0])[0]
            ours = run(*common, "--alpha", ALPHA * PEAK)[0]
            value = objective(read(output), read(blurred), ALPHA)
            print(f"\n{side}² on {json.loads(line)['adapter']}, objective {value:.5g}")
            print(f"  denoise-image {ours:7.2f} s")
            print(f"  (a search adds {searched - chosen:.2f} s to a solve of {chosen:.2f} s)")
            for peer in args.peers:
                command = [sys.executable, ROOT / "benches/deblur_peer.py", peer, blurred, output]
                command += ["--alpha", ALPHA, "--patience", args.patience]
                iterations = int(run(*command, "--until", value)[1].split()[-1])
                if not iterations:
                    print(f"  {peer:13} not there after {args.patience} s", flush=True)
                    continue
                seconds = run(*command, "--iterations", iterations)[0]
                ratio = f"we are {seconds / ours:.1f}× as fast"
                print(f"  {peer:13} {seconds:7.2f} s, {iterations} iterations: {ratio}", flush=True)


if __name__ == "__main__":
    main()
