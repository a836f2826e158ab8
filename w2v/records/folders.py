"""The files of a folder and their outputs, and which of them an earlier run has finished.

An output appears only when it is whole, so one that exists is finished. A hidden file beside the outputs says what
they were made with.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from w2v.errors import Error, UsageError, reason
from w2v.formats.output import Output, Outputs
from w2v.records.flags import AnnotateSettings
from w2v.settings.flags import spelling
from w2v.settings.suffixes import SUFFIXES, suffix_of
from w2v.streams import BLOCK_BYTES, list_files
from w2v.streams.tables.reader import BOOKKEEPING

MANIFEST = ".w2v-annotate.json"
_IDLE_FLAGS = ("model", "score", "output", "rejected", "mpi", "threads", "temp_dir", "debug")
"""These do not shape an output, or are recorded in another form."""
_END_BYTES = 1 << 14


class Origin(NamedTuple):
    """The input that an output is made from."""

    path: str
    content: str
    """The size, and a digest of both ends."""


class Task(NamedTuple):
    """One input file."""

    path: str
    size: int
    outputs: list[str]


def goes_to_folder(paths: Sequence[str], output: str) -> bool:
    """Return whether `-output` names a folder. For a folder of inputs it does, unless its suffix is a file's."""
    if output == "-" or os.path.exists(output):
        return os.path.isdir(output)
    return output.endswith(("/", os.sep)) or (any(map(os.path.isdir, paths)) and suffix_of(output) not in SUFFIXES)


def plan(paths: Sequence[str], settings: AnnotateSettings, held: Outputs) -> tuple[list[Task], int]:
    """Return the files that are left to do, largest first, and the number of finished ones.

    The output folders are made, and locked for as long as `held` is open.
    """
    files, folders = _named_files(paths), settings.destinations
    _refuse_overlap([*paths, *folders], len(paths))
    recipe, origins = _recipe(settings), {name: _origin(path) for name, path in files.items()}
    manifests = {}
    for folder, role in zip(folders, ("kept", "rejected"), strict=False):
        _make_folders(folder)
        held.lock(manifest := Output(os.path.join(folder, MANIFEST)))
        own = recipe | {"-output": role}
        manifests[manifest.path] = {"recipe": own, "inputs": _earlier_origins(folder, own, origins) | origins}
    with Outputs() as outputs:
        for path, content in manifests.items():
            with outputs.add(path).open() as stream:
                stream.write(json.dumps(content, indent=1).encode())
    tasks = [
        Task(path, os.path.getsize(path), [os.path.join(each, name) for each in folders])
        for name, path in files.items()
    ]
    left = [task for task in tasks if not all(_is_up_to_date(output, task.path) for output in task.outputs)]
    for folder in {os.path.dirname(output) for task in left for output in task.outputs}:
        _make_folders(folder)
    return sorted(left, key=lambda task: -task.size), len(tasks) - len(left)


def _named_files(paths: Sequence[str]) -> dict[str, str]:
    """Return the input files by the names that they get in an output folder."""
    files: dict[str, str] = {}
    for path in paths:
        for file in (each for each in list_files([path]) if not BOOKKEEPING.search(each)):
            name = os.path.basename(file) if file == path else os.path.relpath(file, path)
            if not os.path.isfile(file):
                raise UsageError(f"{file} is a pipe, which has no name for a folder; name a file with -output")
            if files.setdefault(name, file) != file:
                raise UsageError(f"{files[name]} and {file} would both be written as {name}; name a folder above both")
    if not files:
        raise Error(f"{paths[0]} holds no file, or only hidden ones")
    return files


def _refuse_overlap(paths: Sequence[str], inputs: int) -> None:
    """Refuse an output folder that holds an input or the other output, or lies in one. The `inputs` come first."""
    real = [Path(path).resolve() for path in paths]
    for at in range(inputs, len(paths)):
        if paths[at] == "-" or os.path.isfile(paths[at]):
            raise UsageError(f"{paths[at]} is no folder, and each input file has an output of its own; name a folder")
        for path, other in zip(paths[:at], real, strict=False):
            if other.parent == real[at] if other.is_file() else _are_nested(other, real[at]):
                raise UsageError(f"{paths[at]} overlaps with {path}, so their files would mix; write it elsewhere")


def _are_nested(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _recipe(settings: AnnotateSettings) -> dict[str, Any]:
    """Return the flags that shape the outputs. A model is known by its content, so it may be moved or copied."""
    flags = {spelling(name): getattr(settings, name) for name in settings.flags() if name not in _IDLE_FLAGS}
    if "quoted" not in settings.given:  # Left out, it does not mean the same as either value.
        flags["-quoted"] = None
    models = [[name, _digest(path)] for name, path in settings.models.items()]
    return flags | {"-model": models, "-score": settings.labels, "-rejected": bool(settings.rejected)}


def _digest(path: str) -> str:
    digest = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            while block := file.read(BLOCK_BYTES):
                digest.update(block)
    except OSError as error:
        raise Error(f"cannot read {path}: {reason(error)}") from None
    return digest.hexdigest()


def _origin(path: str) -> Origin:
    """Return a file's origin. Its ends are enough to tell one shard from another, and reading all would take long."""
    try:
        with open(path, "rb") as file:
            head, size = file.read(_END_BYTES), file.seek(0, os.SEEK_END)
            file.seek(max(size - _END_BYTES, 0))
            ends = hashlib.sha256(head + file.read()).hexdigest()[:16]
    except OSError as error:
        raise Error(f"cannot read {path}: {reason(error)}") from None
    return Origin(os.path.realpath(path), f"{size} {ends}")


def _earlier_origins(folder: str, recipe: dict[str, Any], origins: dict[str, Origin]) -> dict[str, Origin]:
    """Return the origin of each output in `folder`. Refuse outputs that were made in another way, or of another file.

    An input may have been moved, or have been written anew in its place. If both, it is another file.
    """
    flags, earlier = {}, {}
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        manifest = json.loads(Path(folder, MANIFEST).read_bytes())
        flags, earlier = dict(manifest["recipe"]), {name: Origin(*each) for name, each in manifest["inputs"].items()}
    present = {name for name in {*earlier, *origins} if os.path.exists(os.path.join(folder, name))}
    changed = [flag for flag, value in flags.items() if recipe.get(flag, value) != value]
    if changed and present & set(earlier):
        raise Error(f"{folder} holds results of another {' and '.join(changed)}; name another folder, or delete it")
    for name in sorted(present & set(origins)):
        output, old, (path, content) = os.path.join(folder, name), earlier.get(name), origins[name]
        if not old or (old.content != content and (old.path != path or _is_up_to_date(output, path))):
            raise Error(f"{output} exists, and was not made from {path}; name another folder, or delete it")
    return {name: origin for name, origin in earlier.items() if name in present}


def _is_up_to_date(output: str, path: str) -> bool:
    """Return whether an output exists, and its input has not been changed since."""
    return os.path.exists(output) and os.stat(output).st_mtime_ns >= os.stat(path).st_mtime_ns


def _make_folders(folder: str) -> None:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot make the folder {folder}: {reason(error)}") from None
