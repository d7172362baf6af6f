"""What a call gives back."""

import json
import os
import sys
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._options import with_keywords


class RestorationWarning(UserWarning):
    """A reason to doubt a result. `code` is its name in the report, such as `psf-mismatch`."""

    code = ""


class Result(NamedTuple):
    """An array, and all that the command's `--json` reports.

    The report's keys are attributes too, so `result.sigma` is `result.report["sigma"]`.
    """

    array: NDArray[Any]
    report: dict[str, Any]

    def __getattr__(self, key: str) -> Any:
        if key not in self.report:
            raise AttributeError(f"a result has no {key!r}")
        return self.report[key]


def read_report(text: str) -> dict[str, Any]:
    """Also raises its warnings."""
    report: dict[str, Any] = json.loads(text)
    for entry in report.get("warnings") or ():
        entry["message"] = with_keywords(entry["message"])
        warn(entry)
    return report


def warn(entry: dict[str, str]) -> None:
    """Raises one of a report's warnings, at the first caller outside this package."""
    warning = RestorationWarning(entry["message"])
    warning.code = entry["code"]
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__)):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def in_own_type(result: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Takes a result back to 16-bit floats, long floats or 64-bit integers, which the library lacks."""
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        limits = np.finfo(np.float16 if dtype.itemsize == 2 else np.float64)
        np.clip(result, limits.min, limits.max, out=result, where=np.isfinite(result))
    elif dtype.kind in "iu" and dtype.itemsize == 8:
        np.rint(result, out=result).clip(np.iinfo(dtype).min, None, out=result)
    else:
        return result
    return result.astype(dtype.newbyteorder("="))
