"""A whole run of `w2v annotate`: files to one file, or a folder to a folder on processes or MPI's ranks."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from w2v import report
from w2v.errors import Error, UsageError
from w2v.formats.output import Outputs
from w2v.records import folders
from w2v.records.annotating import Counts, FileAnnotator, open_conditions
from w2v.records.fields import Fields, require_model_files
from w2v.records.flags import AnnotateSettings
from w2v.records.folders import Task
from w2v.streams import Input, list_files, open_files
from w2v.streams.tables.reader import BOOKKEEPING
from w2v.system import processes


class Done(NamedTuple):
    """The end of the work on one file of a folder."""

    path: str
    error: str | None = None


def annotate(paths: Sequence[str], settings: AnnotateSettings) -> None:
    """Write the records of these files and folders with their new fields."""
    require_model_files(settings)
    if folders.goes_to_folder(paths, settings.output):
        _annotate_folder(paths, settings)
        return
    if settings.mpi:
        raise UsageError("-mpi 1 shares out the files of a folder; name a folder with -output, as in -output scored/")
    total, files = Counts(), list_files(paths)
    with Outputs([*paths, *settings.models.values()]) as held, open_conditions(settings) as conditions:
        outputs = [held.add(path, "json", any_suffix=True) for path in settings.destinations]
        sources = (each for file in files if not BOOKKEEPING.search(file) for each in open_files(file, parquet=True))
        batches = FileAnnotator(settings, Fields(settings), conditions).run(sources, outputs, settings.workers)
        with closing(batches), report.meter("Annotating", unit="records") as meter:
            for counts in batches:
                meter.update((total := total.plus(counts)).read)
    report.summary(total.summary())


def _annotate_folder(paths: Sequence[str], settings: AnnotateSettings) -> None:
    """Annotate each file that is not finished. One with a bad record is refused, and does not stop the others."""
    with open_conditions(settings):  # This refuses a mistyped condition before any folder is made.
        pass
    total, done, errors = Counts(), 0, dict[str, str]()
    with Outputs() as held:
        tasks, finished = folders.plan(paths, settings, held)
        if finished:
            report.summary(f"Skipping {finished:,} of the {finished + len(tasks):,} files, which are finished")
        events = _on_ranks(tasks, settings) if settings.mpi else _on_processes(tasks, settings)
        with closing(events), report.meter("Annotating", unit="records") as meter:
            for event in events:
                if isinstance(event, Counts):
                    total = total.plus(event)
                elif event.error:
                    errors[event.path] = event.error
                else:
                    done += 1
                refused = f", {len(errors):,} refused" if errors else ""
                meter.update(total.read, f"{done:,} of {len(tasks):,} files{refused}")
    if errors:
        first, *others = sorted(errors)
        more = f". {len(others):,} more files were refused, such as {others[0]}" if others else ""
        kept = f". Of the files, {finished + done:,} are finished, and a rerun skips them" if finished + done else ""
        raise Error(errors[first] + more + kept)
    report.summary(total.summary())


def _on_processes(tasks: list[Task], settings: AnnotateSettings) -> Generator[Counts | Done, None, None]:
    """Give each core files of its own, since threads would take turns at parsing them.

    A file gets threads by its share of the bytes that are left, so that a large or a last one leaves no core idle.
    """
    if not tasks:
        return
    work, cores = partial(_work, settings, Fields(settings)), settings.workers
    if min(cores, len(tasks)) == 1 or not processes.CAN_FORK:
        yield from work((task, cores) for task in tasks)
        return
    left = reversed(list(accumulate(task.size + 1 for task in reversed(tasks))))
    threads = [math.ceil(cores * (task.size + 1) / size) for task, size in zip(tasks, left, strict=True)]
    yield from processes.share_out(work, list(zip(tasks, threads, strict=True)), min(cores, len(tasks)))


def _on_ranks(tasks: list[Task], settings: AnnotateSettings) -> Generator[Counts | Done, None, None]:
    """Do rank 0's share, and then yield what the other ranks have done."""
    from w2v.engines.mpi.ranks import world

    world().broadcast(partial(_follow, tasks, settings))
    yield from _own_share(tasks, settings)
    world().barrier()
    yield from (event for events in world().allgather(list[Counts | Done]()) for event in events)


def _follow(tasks: list[Task], settings: AnnotateSettings) -> None:
    """Do the share of another rank than 0, and tell rank 0 how it went."""
    from w2v.engines.mpi.ranks import world

    total, ends = Counts(), list[Counts | Done]()
    with report.muted():
        for event in _own_share(tasks, settings):
            if isinstance(event, Counts):
                total = total.plus(event)
            else:
                ends.append(event)
    world().barrier()
    world().allgather([total, *ends])


def _own_share(tasks: list[Task], settings: AnnotateSettings) -> Iterator[Counts | Done]:
    """Annotate this rank's files. Each file in turn goes to the rank that has the fewest bytes so far."""
    from w2v.engines.mpi.engine import own_threads
    from w2v.engines.mpi.ranks import world

    threads, loads, own = own_threads(world(), settings.workers), [0] * world().size, []
    for task in tasks:
        loads[rank := loads.index(min(loads))] += task.size + 1
        own += [(task, threads)] if rank == world().rank else []
    if own:
        yield from _work(settings, Fields(settings), own)


def _work(settings: AnnotateSettings, fields: Fields, tasks: Iterable[tuple[Task, int]]) -> Iterator[Counts | Done]:
    """Annotate files one after another, each on its number of threads."""
    with open_conditions(settings) as conditions:
        pipeline = FileAnnotator(settings, fields, conditions)
        for task, threads in tasks:
            try:
                with Outputs([task.path]) as held:
                    outputs = [held.add(path) for path in task.outputs]
                    yield from pipeline.run(_one_file(task.path), outputs, threads, any_suffix=True)
            except UsageError:
                raise
            except Error as error:
                yield Done(task.path, str(error))
            else:
                yield Done(task.path)


def _one_file(path: str) -> Iterator[Input]:
    for source in open_files(path, parquet=True):
        if source.name != path:
            raise Error(f"{path} is an archive, which cannot be written back; unpack it")
        yield source
