"""Removes noise and blur from images on any GPU, and chooses the strength itself.

>>> clean = denoise_image.restore(array)
>>> sharp = denoise_image.restore(volume, axes="ZYX", psf=beads, voxel=(0.2, 0.09, 0.09))

Keywords are the options of the command `denoise-image`, with `_` for `-`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._native import VERSION as __version__
from ._native import DeviceError

if TYPE_CHECKING:
    from ._engine import Engine
    from ._functions import find_psf, learn, restore, solve
    from ._results import RestorationWarning, Result

__all__ = [
    "DeviceError",
    "Engine",
    "RestorationWarning",
    "Result",
    "__version__",
    "find_psf",
    "learn",
    "restore",
    "solve",
]


def __getattr__(name: str) -> Any:
    # The command starts through this package too, and need not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = {"Engine": "._engine", "RestorationWarning": "._results", "Result": "._results"}
    globals()[name] = getattr(import_module(homes.get(name, "._functions"), __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
