"""Building and timing programs."""

import json
import os
import subprocess
import time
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


def build(*target: str) -> str:
    """The path of a release executable."""
    manifest = ("--manifest-path", ROOT / "Cargo.toml")
    _, lines = run("cargo", "build", *manifest, "-rq", "--message-format=json", *target)
    artifacts = [json.loads(line) for line in lines.splitlines()]
    return str(
        next(
            a["executable"]
            for a in artifacts
            if a.get("executable") and a["target"]["name"] == target[1]
        )
    )
