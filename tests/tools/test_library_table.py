import shutil

import pytest

from dev.places import ROOT
from generator.libraries import read_rows
from generator.model import GeneratorError

ROW = "[widget]\ntitle = W\nstems = libw w64_\nfiles = libw.so.1\nadvice = None.\n"


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        (ROW.replace("title = W\n", ""), r"\[widget\] lacks title"),
        (ROW.replace("files = libw.so.1\n", ""), r"\[widget\] lacks files"),
        (ROW.replace(" w64_", ""), "stems takes two words"),
        (ROW.replace("widget", "Widget"), "lower case"),
        (ROW.replace("widget", "nvrtc"), "section 'nvrtc' already exists"),
        (ROW + "titel = W", "titel is no key"),
        (ROW + "files.99 = libw.so.9", "files.99 is no key, or names a major"),
        (ROW + "needs = widget", "it needs widget, which is no earlier row"),
        (ROW + "like = gadget", "it is like gadget, which is no row"),
        (ROW + "numbering = theirs", "numbering is own or cuda"),
        (ROW + "version = wVersion number 0 1", "version cannot be"),
    ],
)
def test_a_wrong_row_is_refused_with_its_fault(tmp_path, row, complaint):
    shutil.copy(ROOT / "src/api/cuda.ini", tmp_path)
    (tmp_path / "libraries.ini").write_text((ROOT / "src/api/libraries.ini").read_text() + row)
    with pytest.raises(GeneratorError, match=complaint):
        read_rows(tmp_path)
