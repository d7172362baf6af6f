"""Installs the Python package outside the checkout, and sets it beside the command and the library.

The package comes from a wheel, or with --git from a git URL of the checkout's last commit.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from programs import ROOT, build, run

# The quickest kind of job, so that the call's own cost shows. Each side has so many runs.
RUNS = {256: 300, 2048: 12}
TIMER = """
import sys, timeit, denoise_image, numpy
array = numpy.load(sys.argv[1])
call = lambda: denoise_image.restore(array, prior="tv", alpha=10)
print(min(timeit.repeat(call, number=1, repeat=int(sys.argv[2]))))
"""
SAVER = "import sys, denoise_image as d, numpy as n; n.save(sys.argv[2], d.restore(n.load(sys.argv[1])))"


def install(folder: Path, *, from_git: bool) -> Path:
    """Returns the folder of the new environment's programs."""
    run(sys.executable, "-m", "venv", folder / "environment")
    programs = folder / "environment/bin"
    source = f"git+{ROOT.as_uri()}"
    if not from_git:
        run(programs / "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
        (wheel,) = folder.glob("*.whl")
        print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB")
        source = str(wheel)
    run(programs / "pip", "install", "--quiet", source)
    return programs


def noisy(folder: Path, side: int) -> Path:
    y, x = np.indices((side, side))
    noise = np.random.default_rng(side).normal(0, 15, (side, side))
    np.save(
        folder / "input.npy",
        (100 + 50 * np.sign(np.sin(x / 20) * np.cos(y / 30)) + noise).astype("f4"),
    )
    return folder / "input.npy"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true")
    parser.add_argument("--untimed", action="store_true", help="only compare the numbers")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        programs = install(folder, from_git=arguments.git)
        python = (programs / "python", "-I", "-c")
        file, outputs = noisy(folder, 256), [folder / f"{n}.npy" for n in range(3)]
        run(*python, SAVER, file, outputs[0])
        run(programs / "denoise-image", file, "--quiet", "-o", outputs[1])
        run(build(), file, "--quiet", "-o", outputs[2])
        if any((np.load(output) != np.load(outputs[0])).any() for output in outputs):
            sys.exit("Python, its command and Cargo's command differ")
        print("Python, its command and Cargo's command give the same numbers")
        for side, runs in {} if arguments.untimed else RUNS.items():
            file = noisy(folder, side)
            timed = run(build("compute"), file, "--prior=tv", "--alpha=10", "--runs", runs)[1]
            library = 1e3 * min(json.loads(timed)["seconds"])
            ours = 1e3 * float(run(*python, TIMER, file, runs)[1])
            more = f"{ours - library:+.2f} ms, {ours / library - 1:+.1%}"
            print(f"{side}²: library {library:.2f} ms, Python {ours:.2f} ms ({more})")


if __name__ == "__main__":
    main()
