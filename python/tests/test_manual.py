import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manuals_examples_run():
    text = (DOCS / "python.md").read_text()
    examples = re.findall(r"(?s)```python\n(.*?)```", text)
    assert len(examples) >= 3
    subprocess.run([sys.executable, "-c", "\n".join(examples)], check=True)


@pytest.mark.parametrize(
    ("page", "name", "shape", "options"),
    [
        ("photographs", "photo.jpg", (20, 20), "--depth u8"),
        ("astronomy", "sky.fits", (20, 20), ""),
        ("microscopy", "cells.tif", (3, 14, 14), "--axes ZYX --voxel 0.5,0.3,0.3"),
    ],
)
def test_the_commands_of_each_first_page_run(tmp_path, scene, page, name, shape, options):
    commands = re.findall(r"(?s)```sh\n(.*?)```", (DOCS / f"{page}.md").read_text())
    assert len(commands) >= 2
    np.save(tmp_path / "scene.npy", scene(*shape))
    script = [
        f'denoise-image() {{ {shlex.quote(sys.executable)} -m denoise_image "$@"; }}',
        f"denoise-image scene.npy -o {name} --alpha 0 {options}",
        *commands,
    ]
    subprocess.run(["bash", "-ec", "\n".join(script)], cwd=tmp_path, check=True)
