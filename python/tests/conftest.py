import json
import os
import subprocess
import sys
from pathlib import Path

import denoise_image
import numpy as np
import pytest

# Other processes import the package from the same place.
os.environ["PYTHONPATH"] = str(Path(denoise_image.__file__).parent.parent)


@pytest.fixture(scope="session")
def engine():
    return denoise_image.Engine()


@pytest.fixture
def scene():
    def make(*shape, sigma=10.0, seed=1):
        """Rings and a step that drift along the outer axes, with noise."""
        *outer, y, x = np.indices(shape, sparse=True)
        x = x + 0.5 * sum(outer)
        clean = 120 + 40 * np.sin(np.hypot(x - 30, y - 20) / 5) + 40 * (x + y > 70)
        return clean + np.random.default_rng(seed).normal(0, sigma, shape)

    return make


@pytest.fixture
def command(tmp_path):
    def run(*words, **arrays):
        """Saves the arrays under their names, and returns `out.npy` and the JSON."""
        for name, array in arrays.items():
            np.save(tmp_path / f"{name}.npy", array)
        line = [sys.executable, "-m", "denoise_image", *words, "-o", "out.npy", "--json", "--force"]
        report = json.loads(subprocess.check_output(line, cwd=tmp_path))
        return np.load(tmp_path / "out.npy"), report

    return run
