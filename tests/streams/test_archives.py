"""An archive reads as the folder that it holds, and a spoiled one is refused."""

import bz2
import gzip
import io
import lzma
import os
import random
import stat
import subprocess
import sys
import tarfile
import threading
import zipfile
from contextlib import suppress

import pytest
from xopen import zstd

import w2v
from w2v import Error, streams
from w2v.corpus.blocks import file_blocks
from w2v.settings.general import Decoding

FILES = {"a/é.txt": b"the cat sat", "a.txt": b"the dog ran\n" * 60, "b/" + "long" * 30: b"a bird flew\n"}
VECTORS = b"2 2\ncat 1 2\ndog 3 4\n"


def tar(files, format=tarfile.PAX_FORMAT, links=()):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", format=format) as archive:
        for name, data in files.items():
            header = tarfile.TarInfo(name)
            header.size, header.linkname = (0, data.decode()) if name in links else (len(data), "")
            header.type = tarfile.SYMTYPE if name in links else tarfile.DIRTYPE if name[-1] == "/" else tarfile.REGTYPE
            archive.addfile(header, io.BytesIO(data))
    return content.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED, links=()):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFLNK if name in links else stat.S_IFREG) << 16
            archive.writestr(entry, data, method)
    return content.getvalue()


COMPRESSORS = {
    "gz": lambda data: gzip.compress(data, mtime=0),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
}
PACKERS = {
    "tar": tar,
    "gnu": lambda files: tar(files, tarfile.GNU_FORMAT),
    "zip": zipped,
    "stored": lambda files: zipped(files, zipfile.ZIP_STORED),
    "zip-in-tar": lambda files: tar({"inner": zipped(files)}),
    "tar-in-zip": lambda files: zipped({"inner": tar(files)}),
    **{f"tar.{name}": lambda files, pack=pack: pack(tar(files)) for name, pack in COMPRESSORS.items()},
}
any_archive = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


def text_of(path):
    return b"".join(file_blocks([str(path)], Decoding())).strip()


@pytest.fixture
def saved(tmp_path):
    def save(data, name="archive"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@any_archive
def test_an_archive_reads_as_its_folder_even_inside_another(tmp_path, saved, caplog, pack):
    junk = {".git/x": b"no", "a/._b": b"\0\5\xff", "__MACOSX/a/._c": b"\xff"}
    files = FILES | junk | {"c.gz": gzip.compress(b"packed too"), "empty": b""}
    for name, data in files.items():
        saved(data, f"unpacked/{name}")
    saved(pack({"./": b""} | {f"./{name}": data for name, data in files.items()}), "packed/archive")
    assert text_of(tmp_path / "packed") == text_of(tmp_path / "unpacked")
    assert not caplog.text


def test_a_zip_is_read_in_a_folders_order(saved):
    assert text_of(saved(zipped(dict(reversed(FILES.items()))))) == text_of(saved(tar(FILES)))


@any_archive
def test_an_archive_may_come_from_a_pipe(tmp_path, saved, pack):
    os.mkfifo(tmp_path / "fifo")
    threading.Thread(target=(tmp_path / "fifo").write_bytes, args=[pack(FILES)], daemon=True).start()
    assert text_of(tmp_path / "fifo") == text_of(saved(tar(FILES)))


def test_tars_in_a_row_are_all_read_and_a_repeated_name_is_refused(saved):
    assert text_of(saved(tar({"a": b"old"}) + tar({"b": b"new"}))) == b"old\nnew"
    with pytest.raises(Error, match="several versions of a"):
        text_of(saved(tar({"a": b"old"}) + tar({"a": b"new"})))


def test_a_tar_of_the_old_format_without_a_magic(saved):
    data = bytearray(tar({"a": b"old"}, tarfile.USTAR_FORMAT))
    data[257:265], data[148:156] = bytes(8), b" " * 8
    data[148:155] = b"%06o\0" % sum(data[:512])
    assert text_of(saved(data)) == b"old"


@pytest.mark.parametrize("pack", [tar, zipped])
def test_links_are_skipped_with_a_warning(saved, caplog, pack):
    assert text_of(saved(pack({"a": b"text", "b": b""}, links=["b"]))) == b"text"
    assert "skipped 1 link in" in caplog.text
    with pytest.raises(Error, match="d/b only as a link"):
        text_of(saved(pack({"a": b"text", "d/b": b"../../elsewhere"}, links=["d/b"])))


@any_archive
def test_an_archive_of_one_file_opens_as_that_file(saved, pack):
    path = saved(pack({"d/": b"", "d/._v.vec": b"junk", "d/v.vec": VECTORS}))
    assert w2v.load(path).words == ["cat", "dog"]
    assert list(streams.read_lines(str(path))) == VECTORS.decode().splitlines()


@any_archive
@pytest.mark.parametrize("lookahead", [4, 1000])
@pytest.mark.parametrize("first", [VECTORS, b"Read me first.\n"])
def test_several_files_are_listed_where_one_is_expected(monkeypatch, saved, pack, first, lookahead):
    monkeypatch.setattr(streams.unpacking, "LOOKAHEAD_BYTES", lookahead)
    with pytest.raises(Error, match=r"holds several files \(a, b.vec\)"):
        w2v.load(saved(pack({"a": first, "b.vec": VECTORS})))


def with_index_byte(offset, value):
    data = bytearray(zipped({"a": b"text"}))
    data[data.index(b"PK\1\2") + offset] = value
    return data


def nested(times):
    return zipped({"a": nested(times - 1)}) if times else VECTORS


REFUSED = {
    "is encrypted": with_index_byte(8, 1),
    "by a method that Python does not read": with_index_byte(10, 9),
    "a NumPy .npz file": zipped({"arr_0.npy": b""}),
    "a PyTorch file": zipped({"model/data.pkl": b"", "model/version": b"3"}),
    "an Office document": zipped({"[Content_Types].xml": b"", "word/document.xml": b""}),
    "over 10 layers": nested(12),
    "holds no file": zipped({}),
    "does not list all": zipped({"a": b"one"}) + zipped({"b": b"two"}),
    "closing block of zeros is missing": tar({"a": VECTORS, "b": VECTORS})[:1024],
    "archive/a, line 2": tar({"a": b"cat 1 2\ncaf\xe9 3 4\n"}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_its_cause(saved, message):
    with pytest.raises(Error, match=message):
        list(streams.read_lines(str(saved(REFUSED[message]))))


def test_a_large_zip_is_read_only_from_a_file_of_its_own(monkeypatch, saved):
    monkeypatch.setattr(streams.unpacking, "_MAX_PIPED_ZIP_BYTES", 10)
    assert text_of(saved(zipped({"a": b"text"}))) == b"text"
    with pytest.raises(Error, match="save it as a file of its own"):
        text_of(saved(gzip.compress(zipped({"a": b"text"}))))


def test_damage_that_first_shows_as_bad_text_is_called_damage(saved):
    data = gzip.compress(tar({"a": b"first\n" + b"more\n" * 50_000}), compresslevel=0)
    with pytest.raises(Error, match="cut off or damaged"):
        text_of(saved(data.replace(b"first", b"f\xffrst")))


SPOILABLE = {name: pack(FILES) for name, pack in PACKERS.items()} | {
    name: compress(FILES["a.txt"]) for name, compress in COMPRESSORS.items()
}


@pytest.mark.parametrize("name", SPOILABLE)
def test_a_cut_or_altered_file_is_refused_or_gives_the_same_text(saved, caplog, name):
    data, draw = SPOILABLE[name], random.Random(name)
    expected = text_of(saved(data))
    checked = range(len(data))
    if name in ("tar", "gnu", "zip-in-tar"):  # Only the headers of a plain tar have checksums.
        checked = [at for at in checked if data[at // 512 * 512 + 257 :].startswith(b"ustar")]
    shortest = 108 if data[257:262] == b"ustar" else 4  # Anything shorter is a text of one word.
    spoiled = [data[: draw.randrange(shortest, len(data))] for _ in range(60)]
    for at in draw.choices(checked, k=200):
        spoiled.append(data[:at] + bytes([data[at] ^ 1 << draw.randrange(8)]) + data[at + 1 :])
    for each in spoiled:
        caplog.clear()
        with suppress(Error):
            assert text_of(saved(each)) == expected or caplog.text


def test_a_plain_file_is_read_without_importing_the_libraries_that_unpack(saved):
    script = "import sys; from w2v.streams import read_lines; print(*read_lines(sys.argv[1]), *sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, saved(b"plain\n")], capture_output=True, text=True, check=True)
    assert {"plain", "tarfile", "xopen", "w2v.streams.archives"} & set(done.stdout.split()) == {"plain"}
