import pytest

from w2v import Error
from w2v.formats.loss_curves import read_loss_curves

LOG = '{"epoch": 1, "loss": 3.5, "valid_loss": 4}\n{"epoch": 2, "loss": 2.5}\n'


def test_a_log_that_is_still_being_written_gives_its_finished_epochs(tmp_path, caplog):
    (tmp_path / "log").write_text(LOG + '{"epoch": 3, "lo')
    assert read_loss_curves(str(tmp_path / "log")) == {"loss": {1: 3.5, 2: 2.5}, "valid_loss": {1: 4}}
    assert "line 3 is unfinished" in caplog.text


@pytest.mark.parametrize(("content", "message"), [("", "no epoch"), ("3 2\n" + LOG, "line 1"), (LOG + "[]", "line 3")])
def test_any_other_file_is_refused(tmp_path, content, message):
    (tmp_path / "log").write_text(content)
    with pytest.raises(Error, match=message):
        read_loss_curves(str(tmp_path / "log"))
