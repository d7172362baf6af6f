name: denoise-image
display_name: denoise-image
contributions:
  commands:
    - id: denoise-image.restore
      python_name: denoise_image._napari:RestoreWidget
      title: Remove noise and blur
  widgets:
    - command: denoise-image.restore
      display_name: Remove noise and blur
