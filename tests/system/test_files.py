import os

import numpy as np
import pytest

from w2v.corpus import scratch
from w2v.system import files


@pytest.mark.parametrize(
    ("mounts", "chosen", "warned"),
    [
        ("sda / ext4 rw", "tmp", False),
        ("sda / ext4 rw\ntmpfs {}/tmp tmpfs rw", "var", False),
        ("sda / ext4 rw\ntmpfs {0}/tmp tmpfs rw\nsdb {0}/tmp xfs rw", "tmp", False),
        ("none / tmpfs rw", "tmp", True),
    ],
)
def test_scratch_files_default_to_a_disk(tmp_path, monkeypatch, caplog, mounts, chosen, warned):
    for name in ("tmp", "var"):
        (tmp_path / name).mkdir()
    (tmp_path / "mounts").write_text(mounts.format(tmp_path))
    monkeypatch.setattr(files, "_MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(files, "_TEMPORARY_FOLDERS", (str(tmp_path / "tmp"), str(tmp_path / "var")))
    monkeypatch.setattr(files, "_folder_on_disk", files._folder_on_disk.__wrapped__)
    monkeypatch.delenv("TMPDIR", raising=False)
    assert scratch.ScratchArray(np.int32, None).folder == str(tmp_path / chosen)
    assert ("take up memory" in caplog.text) == warned
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert scratch.ScratchArray(np.int32, None).folder == str(tmp_path)


def test_positional_access_goes_on_after_a_short_count_and_tells_of_the_end(tmp_path, monkeypatch):
    preadv, pwrite = os.preadv, os.pwrite
    monkeypatch.setattr(files, "preadv", lambda file, buffers, offset: preadv(file, [buffers[0][:2]], offset))
    monkeypatch.setattr(files, "pwrite", lambda file, data, offset: pwrite(file, data[:2], offset))
    buffer = memoryview(bytearray(5))
    with open(tmp_path / "file", "w+b") as file:
        files.write_at(file.fileno(), memoryview(b"abcdefg"), 1)
        assert files.read_at(file.fileno(), buffer, 3)
        assert buffer == b"cdefg"
        assert not files.read_at(file.fileno(), buffer, 4)
        assert file.tell() == 0
