"""Checks the shaders on this host's GPU, and then races them against the solvers on CUDA.

A peer gets the most iterations that leave it no nearer to the exact result than we are.
"""

import argparse
import json
import subprocess
import time
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import gpu_peers
import race_deblur
import specimens
from deblur_peer import BOX_SIDE, PEAK, objective
from gpu_peers import DEVICE, Peer, torch, wait
from programs import ROOT, build, run
from scenes import ALPHA, distance, exact_tv, mirrored, with_noise

RUNS = 5
MOST_ITERATIONS = 1024
VOLUME = (64, 512, 512)
# y, x and the packed dual come in, and the last two go out.
TV_STEP_BYTES = 20


@dataclass
class Ours:
    # From host memory to host memory.
    seconds: float
    kernels: list[dict[str, Any]]
    result: Any

    @staticmethod
    def run(levels: Any, *options: object) -> "Ours":
        with TemporaryDirectory() as folder:
            noisy, output = Path(folder) / "noisy.npy", Path(folder) / "output.npy"
            np.save(noisy, levels)
            timer = json.loads(run(build("compute"), noisy, "--runs", RUNS, *options)[1])
            program = build()
            run(program, noisy, "-o", output, "--depth", "f32", "--quiet", *options)
            return Ours(median(timer["seconds"]), timer["kernels"], np.load(output))

    def show(self, job: str, accuracy: str = "") -> None:
        print(f"\n{job}\n{row('denoise-image', self.seconds, self.on_device())}  {accuracy}")
        costliest = (f"{k['name']} {1e3 * k['seconds']:.2f} ms" for k in self.kernels[:4])
        print(f"    {', '.join(costliest)}", flush=True)

    def on_device(self) -> float:
        return float(sum(kernel["seconds"] for kernel in self.kernels))


def row(name: str, seconds: float, on_device: float) -> str:
    return f"  {name:20}{1e3 * seconds:9.2f} ms, on the device {1e3 * on_device:9.2f} ms"


def timed(work: Callable[[], object]) -> float:
    def once() -> float:
        wait()
        start = time.perf_counter()
        work()
        wait()
        return time.perf_counter() - start

    once()
    return median(once() for _ in range(RUNS))


def race(
    name: str, make: Callable[[], Peer], levels: Any, ours: Ours, error: Callable[[Any], float]
) -> None:
    """`error` takes a result in the units of `levels`."""
    try:
        peer = make()
    except ImportError as missing:
        print(f"  {name:20}not measured: {missing}")
        return
    white, goal = np.iinfo(levels.dtype).max, error(ours.result)

    def is_nearer(iterations: int) -> bool:
        return error(white * peer.floats(levels, iterations)) < goal

    enough = 1
    while peer.iterates and enough < MOST_ITERATIONS and not is_nearer(enough):
        enough *= 2
    if peer.iterates and enough == MOST_ITERATIONS and not is_nearer(enough):
        reached = error(white * peer.floats(levels, enough))
        print(f"  {name:20}never reaches our {goal:.5g}: {reached:.5g} after {enough} iterations")
        return
    count = max(1, bisect_left(range(enough), True, lo=enough // 2 + 1, key=is_nearer) - 1)
    uploaded = peer.upload(levels)
    seconds = timed(lambda: peer.host_to_host(levels, count))
    on_device = timed(lambda: peer.solve(uploaded, count))
    print(
        f"{row(name, seconds, on_device)}  {error(white * peer.floats(levels, count)):.5g}"
        f"{f' after {count} iterations' if peer.iterates else ''}:"
        f" we are {seconds / ours.seconds:.1f}× and {on_device / ours.on_device():.1f}× as fast",
        flush=True,
    )


def copy_bandwidth() -> float:
    """Bytes read and written in a second."""
    source = torch.ones(1 << 27, device=DEVICE)
    target = torch.empty_like(source)
    return float(16 * source.nbytes / timed(lambda: [target.copy_(source) for _ in range(8)]))


def fixed_tv(noisy: Any, adapter: list[str]) -> None:
    ours, exact = Ours.run(noisy, "--prior", "tv", "--alpha", ALPHA, *adapter), exact_tv(noisy)
    ours.show("Fixed-α TV; target 2×", f"{distance(ours.result, exact):.5g} levels from exact")
    peers = {"cuCIM": gpu_peers.cucim, "CCPi": gpu_peers.ccpi, "torch.compile": gpu_peers.torch_tv}
    for name, make in peers.items():
        race(name, make, noisy, ours, lambda result: distance(result, exact))

    step = next(kernel for kernel in ours.kernels if kernel["name"] == "tv_step")
    moved, copied = (
        TV_STEP_BYTES * noisy.size * step["dispatches"] / step["seconds"],
        copy_bandwidth(),
    )
    print("\nThe TV step's share of the copy bandwidth; target 70 %")
    print(f"  {moved / 1e9:.1f} of {copied / 1e9:.1f} GB/s: {100 * moved / copied:.0f} %")


def automatic_tv(clean: Any, adapter: list[str]) -> None:
    noisy = with_noise(clean)
    ours = Ours.run(noisy, "--prior", "tv", *adapter)
    ours.show("Automatic TV; target 10×", f"{distance(ours.result, clean):.5g} levels from clean")
    race("cuCIM", gpu_peers.cucim_calibrated, noisy, ours, lambda x: distance(x, clean))


def deblurring(source: Path, side: int, adapter: list[str]) -> None:
    blurred, alpha = race_deblur.blurred_scene(source, side), race_deblur.ALPHA
    blur = ["--psf", f"box:{BOX_SIDE}", "--border", "periodic"]
    ours = Ours.run(blurred, "--prior", "tv", "--alpha", alpha * PEAK, *blur, *adapter)

    def value(result: Any) -> float:
        return objective(result / PEAK, blurred / PEAK, alpha)

    ours.show("Deblurring; target 2×", f"{value(ours.result):.5g} as its objective")
    race(
        "ADMM on torch.fft", lambda: gpu_peers.torch_admm((side, side), alpha), blurred, ours, value
    )


def deconvolution(adapter: list[str]) -> None:
    with TemporaryDirectory() as folder:
        psf = specimens.psf_in(Path(folder))
        truth, data = specimens.recorded(VOLUME, psf, 300)
        files = [specimens.save(Path(folder) / "a.tif", data), "--psf-stack", f"{folder}/psf.tif"]
        timer = json.loads(run(build("compute"), *files, "--runs", RUNS, *adapter)[1])
        files[1:2] = ["-o", output := Path(folder) / "b.npy", "--psf"]
        run(build(), *files, "--depth", "f32", "--quiet", *adapter)
        ours = Ours(median(timer["seconds"]), timer["kernels"], np.load(output))
    job = f"Automatic deconvolution of {'×'.join(map(str, VOLUME))}; target 2×"
    ours.show(job, f"{distance(ours.result, truth):.5g} levels from clean")
    peer = gpu_peers.richardson_lucy(VOLUME, psf, specimens.OFFSET / np.iinfo(data.dtype).max)
    race("RL on torch.fft", lambda: peer, data, ours, lambda x: distance(x, truth))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, default=ROOT / "assets/astronaut.png", help="clean")
    parser.add_argument("--side", type=int, default=4096)
    parser.add_argument("--photo", type=int, nargs=2, default=[6000, 4000], metavar=("W", "H"))
    parser.add_argument("--adapter", default="0", help="the card that CUDA calls device 0")
    parser.add_argument("--skip-tests", action="store_true")
    args = parser.parse_args()

    if not args.skip_tests:
        subprocess.run([ROOT / "scripts/test", "--lib", "--test", "library"], check=True)
    print(run(build(), "adapters")[1], end="")
    print(f"Ours run on adapter {args.adapter}, and the peers on ", end="")
    print(torch.cuda.get_device_name() if DEVICE == "cuda" else "the CPU: these are no GPU figures")
    print(f"Grey, {args.side}². The first time is from host memory to host memory.")

    adapter, clean = ["--adapter", args.adapter], mirrored(args.image, args.side, args.side)
    fixed_tv(with_noise(clean), adapter)
    automatic_tv(clean, adapter)
    deblurring(args.image, args.side, adapter)
    deconvolution(adapter)
    photo = with_noise(mirrored(args.image, args.photo[0], args.photo[1], "RGB"))
    job = f"Automatic TV on {photo.size / 3e6:.1f} megapixels of colour; target 50 ms on an H100"
    Ours.run(photo, "--prior", "tv", *adapter).show(job)


if __name__ == "__main__":
    main()
