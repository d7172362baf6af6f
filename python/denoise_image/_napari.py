"""The napari widget."""

from typing import Any

import napari
import numpy as np
from magicgui.widgets import (
    Container,
    FloatSpinBox,
    LineEdit,
    ProgressBar,
    PushButton,
    create_widget,
)
from napari.layers import Image
from napari.qt.threading import create_worker
from napari.utils.notifications import show_error
from superqt.utils import ensure_main_thread

from ._engine import shared_engine

# How a layer looks, and where it lies. The result takes these over.
_KEPT = ("rgb", "scale", "translate", "rotate", "shear", "affine", "units", "axis_labels")
_KEPT_LOOK = ("colormap", "contrast_limits", "gamma", "blending")


class _Stopped(Exception):
    pass


class RestoreWidget(Container):  # type: ignore[misc]
    """Restores a layer on another thread, and adds the result as a new layer."""

    def __init__(self, viewer: "napari.viewer.Viewer") -> None:
        self._viewer, self._is_running, self._is_stopped = viewer, False, False
        self._layer = create_widget(annotation=Image, name="layer")
        self._strength = FloatSpinBox(name="strength", value=1, min=0.1, max=4, step=0.1)
        self._axes = LineEdit(name="axes", tooltip="Such as ZYX or TCYX. Empty: guessed")
        self._psf = LineEdit(
            name="psf",
            label="PSF",
            tooltip="auto, a file, gaussian:SIGMA or widefield:NA,NM. Empty: only denoise",
        )
        self._voxel = LineEdit(name="voxel", label="voxel (µm)", tooltip="Z,Y,X, for a 3-D PSF")
        self._button = PushButton(name="restore", text="Restore")
        self._bar = ProgressBar(name="done", max=100)
        fields = [self._layer, self._strength, self._axes, self._psf, self._voxel]
        super().__init__(widgets=[*fields, self._button, self._bar])
        self._button.clicked.connect(self._start_or_stop)

    def _start_or_stop(self) -> None:
        layer, self._is_stopped = self._layer.value, self._is_running
        if self._is_running or layer is None:
            return
        data = layer.data[0] if layer.multiscale else layer.data
        texts = (self._axes, self._psf, self._voxel)
        options = {field.name: field.value.strip() or None for field in texts}
        if layer.rgb and data.ndim == 3:
            options["axes"] = options["axes"] or "YXS"
        if self._strength.value != 1:
            options["strength"] = self._strength.value
        self._set_running(is_running=True)
        worker = create_worker(self._restore, data, options, _ignore_errors=True)
        worker.errored.connect(lambda error: show_error(str(error)))
        worker.returned.connect(lambda result: self._add(layer, result))
        worker.finished.connect(lambda: self._set_running(is_running=False))
        worker.start()

    def _restore(self, data: Any, options: dict[str, Any]) -> Any:
        """None if it was stopped. Napari shows its warnings."""
        try:
            return shared_engine().restore(np.asarray(data), progress=self._step, **options)
        except _Stopped:
            return None

    def _step(self, share: float) -> None:
        if self._is_stopped:
            raise _Stopped
        ensure_main_thread(lambda: setattr(self._bar, "value", round(100 * share)))()

    def _set_running(self, *, is_running: bool) -> None:
        self._is_running, self._bar.value = is_running, 0
        self._button.text = "Stop" if is_running else "Restore"

    def _add(self, layer: Image, result: Any) -> None:
        if result is not None:
            kept = {name: getattr(layer, name) for name in _KEPT + _KEPT_LOOK}
            metadata = {"denoise-image": result.report}
            self._viewer.add_image(
                result.array, name=f"{layer.name} restored", metadata=metadata, **kept
            )
