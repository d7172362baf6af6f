"""Passes every image in a folder through the command, and judges the results by other readers.

With `--alpha 0` the samples and metadata must come back. With no options the file must denoise.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from programs import build
from readers import READERS, differences

# The kinds of TIFF that may be refused, as the messages name them.
EXOTIC = re.compile(r"TIFF with (fax|LogLuv|CMYK|a bit depth|64-bit integers|[\w -]+ compression)")


def restore(program: str, files: list[Path], folder: Path, *options: str) -> Iterator[str | Path]:
    """Each file's output, or its error message."""
    command = [program, *map(str, files), "-o", f"{folder}/", "--json", "--quiet", *options]
    lines = subprocess.run(command, capture_output=True, text=True, check=False)
    # The lines come in the order in which the files end.
    records = {Path(r["input"]): r for r in map(json.loads, lines.stdout.splitlines())}
    if len(records) != len(files):
        sys.exit(f"the command stopped after {len(records)} files: {lines.stderr[-2000:]}")
    for record in (records[file] for file in files):
        yield Path(record["output"]) if record["status"] == "ok" else record["error"]


def judge(file: Path, result: str | Path, same_samples: bool) -> tuple[str, str]:
    """A verdict, and its reason."""
    if isinstance(result, str):
        exotic = EXOTIC.search(result)
        return ("refused", exotic[1]) if exotic else ("FAILED", result)
    faults = differences(file, result, same_samples)
    return ("FAILED", "; ".join(faults)) if faults else ("intact", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="searched with its subfolders")
    parser.add_argument("--program", help="the command to check [default: a release build]")
    parser.add_argument("--alpha-0-only", action="store_true", help="skip the denoising")
    args = parser.parse_args()
    program = args.program or build()
    files = sorted(path for path in args.folder.rglob("*") if path.suffix.lower() in READERS)
    if not files:
        sys.exit(f"there are no images in {args.folder}")

    has_failed = False
    for options in [["--alpha", "0"]] + ([] if args.alpha_0_only else [[]]):
        verdicts: Counter[str] = Counter()
        for parent in sorted({file.parent for file in files}):
            group = [file for file in files if file.parent == parent]
            with tempfile.TemporaryDirectory() as folder:
                results = restore(program, group, Path(folder), *options)
                for file, result in zip(group, results, strict=True):
                    verdict, reason = judge(file, result, same_samples=bool(options))
                    verdicts[f"{verdict} ({reason})" if verdict == "refused" else verdict] += 1
                    if verdict == "FAILED":
                        has_failed = True
                        print(f"{file}: {reason}")
        print(" ".join(options) or "default options", end=": ")
        print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
