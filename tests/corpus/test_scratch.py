import numpy as np
import pytest

from w2v.corpus import scratch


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
    monkeypatch.setattr(scratch, "_MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(scratch, "_USUAL_FOLDERS", (str(tmp_path / "tmp"), str(tmp_path / "var")))
    monkeypatch.setattr(scratch, "_folder_on_disk", scratch._folder_on_disk.__wrapped__)
    monkeypatch.delenv("TMPDIR", raising=False)
    assert scratch.ScratchArray(np.int32, None).folder == str(tmp_path / chosen)
    assert ("take up memory" in caplog.text) == warned
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert scratch.ScratchArray(np.int32, None).folder == str(tmp_path)
