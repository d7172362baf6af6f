"""Passes a large 16-bit stack through the command, and prints the process's peak memory.

Further options go to the command. On a software driver the peak includes the device's share.
"""

import argparse
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from programs import build

FORMATS = ["npy", "tif", "fits", "mrc", "zarr"]


def write_stack(path: Path, planes: int, side: int) -> None:
    y, x = np.indices((side, side), sparse=True)
    scene = 1000 + 400 * np.sin(x / 30) * np.cos(y / 40)
    random = np.random.default_rng(1)
    header = {"descr": "<u2", "fortran_order": False, "shape": (planes, side, side)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(planes):
            (scene + 40 * random.standard_normal(scene.shape, "f4")).astype("<u2").tofile(file)


def measure(source: Path, target: Path, options: list[str]) -> str:
    start = time.perf_counter()
    child = subprocess.Popen([build(), source, "-o", target, "--quiet", *options])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, child.args)
    return f"{usage.ru_maxrss / 1024:.0f} MiB at most, {time.perf_counter() - start:.0f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--count", type=int, default=480, help="of planes")
    parser.add_argument("--side", type=int, default=2048)
    parser.add_argument("--through", nargs="+", choices=FORMATS, default=[*FORMATS[1:], "npy"])
    arguments, options = parser.parse_known_args()
    build()
    with TemporaryDirectory() as folder:
        source = Path(folder, "stack.npy")
        write_stack(source, arguments.count, arguments.side)
        print(f"{source.stat().st_size / 1e9:.2f} GB")
        for step, extension in enumerate(arguments.through):
            target = Path(folder, f"{step}.{extension}")
            print(f"{source.suffix} to {target.suffix}: {measure(source, target, options)}")
            if source.is_file():
                source.unlink()
            source = target


if __name__ == "__main__":
    main()
