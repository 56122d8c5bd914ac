import shutil

import pytest

from dev.places import ROOT


@pytest.fixture
def api(tmp_path):
    """A src/api with the tables of the first three libraries, for a test to describe them."""
    folder = tmp_path / "src/api"
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "src/api/cuda.ini", folder)
    rows = (ROOT / "src/api/libraries.ini").read_text()
    (folder / "libraries.ini").write_text(rows.partition("[nvml]")[0])
    (folder / "entry_points.tsv").write_text("releases\t13.0\n")
    return folder
