"""Building and timing programs."""

import json
import os
import subprocess
import time
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Makes every run a first one.
NO_SHADER_CACHE = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}


def run(*command: object, env: dict[str, str] | None = None) -> tuple[float, str]:
    """The wall time and the output of a process."""
    start = time.perf_counter()
    words = [str(word) for word in command]
    output = subprocess.check_output(words, text=True, env=os.environ | (env or {}))
    return time.perf_counter() - start, output


@cache
def executables() -> dict[str, str]:
    """Builds the command and the library's timer together, so that they share one library."""
    targets = ("--manifest-path", ROOT / "Cargo.toml", "--bins", "--bench", "compute")
    _, lines = run("cargo", "build", "-rq", "--message-format=json", *targets)
    artifacts = [json.loads(line) for line in lines.splitlines()]
    paths = {a["target"]["name"]: a["executable"] for a in artifacts if a.get("executable")}
    run(ROOT / "scripts/ensure-driver", paths["denoise-image"])
    return paths


def build(name: str = "denoise-image") -> str:
    return executables()[name]
