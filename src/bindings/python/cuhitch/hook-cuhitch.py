"""PyInstaller finds this file by its name."""

from cuhitch._pyinstaller import files_to_bundle

datas = files_to_bundle()
# A program that uses one of these imports it itself.
excludedimports = ["jax", "torch"]
