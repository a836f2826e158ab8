"""A classifier's run from start to end, and the run that makes it smaller."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from w2v import report
from w2v.corpus.blocks import file_utf8, line_blocks
from w2v.errors import Error, UsageError
from w2v.formats.fasttext.file import output_matrix, write_fasttext
from w2v.formats.fasttext.model import is_quantized, labels_of, spellings_of, with_arrays
from w2v.formats.fasttext.parts import appendix
from w2v.formats.loading import read_model
from w2v.formats.output import require_disk_space
from w2v.formats.word2vec import write_vectors
from w2v.learner import Record
from w2v.model import Model
from w2v.models.classifier.autotune import Autotune
from w2v.models.classifier.calibration import Calibration
from w2v.models.classifier.flags import Quantize, Supervised
from w2v.models.classifier.network import Network
from w2v.models.classifier.quantizer import pruned, quantized
from w2v.models.classifier.recipe import CHOSEN, chosen, new_learner, retrained
from w2v.models.classifier.svm import Svm
from w2v.models.classifier.text import LabelledText, TrainingSet
from w2v.parallel import ordered_map
from w2v.settings.general import Decoding
from w2v.text.tokenizer import Pipeline
from w2v.training.job import Job
from w2v.training.loop import Loop, Monitor


def run_supervised(settings: Supervised, arguments: Sequence[str] = ()) -> Model:
    """Train a classifier, and with `-output` write its files."""
    if not (paths := [*([settings.train] if settings.train else []), *arguments]):
        raise UsageError("-input is missing; name the labelled text, or - for stdin")
    interruption = None
    with Job[Model](settings, paths) as job:
        require_room = _add_results(job, settings)
        loop = Loop(settings, job, None, CHOSEN)
        if pretrained := _pretrained(settings, job):
            settings = replace(settings, size=pretrained.vectors.shape[1], given=settings.given | {"size"})
        validation = (
            list(_blocks([settings.autotune_validation], settings, job)) if settings.autotune_validation else None
        )
        text = LabelledText(_blocks(paths, settings, job), settings)
        data = TrainingSet(text, text.dictionary(settings, spellings_of(pretrained) if pretrained else ()), pretrained)
        _summarize(data)
        require_room(chosen(settings, data), data)
        if validation is None:
            model = _train(settings, data, loop)
        else:
            train = partial(_train_aside, settings, data.text, "Training")
            appendix_bytes = len(appendix(settings.stored() | job.remembered))
            model, interruption = Autotune(settings, data, validation, train, loop.log, appendix_bytes).run()
        model = job.write(model)
    if interruption and settings.output:  # A Python caller without files gets the model, as from fastText.
        raise interruption
    return model


def run_quantize(settings: Quantize, model: Model | None = None) -> Model:
    """Quantize `model`, or else PREFIX.bin, and with `-output` write PREFIX.ftz."""
    paths = [settings.train] if settings.train and settings.retrain and settings.cutoff else []
    with Job[Model](settings, paths) as job:
        job.add(settings.output and f"{settings.output}.ftz", write_fasttext, format="fasttext")
        model = model or read_model(f"{settings.output}.bin", Decoding())
        if is_quantized(model):
            raise Error(f"{model.name} is quantized already; start from the .bin that it was made from")
        if settings.tokenize and not model.tokenizer:
            raise UsageError(f"{model.name} was trained without -tokenize, which cannot change; leave the flag out")
        settings = settings.for_model(model.settings)
        job.inherit_tokenizer(model)
        if not model.is_classifier:
            settings.refuse_idle(True, "on word vectors, only on a classifier", "cutoff", "retrain")
            inputs = model.unread("inputs" if model.has_subwords else "vectors")
            model = with_arrays(model, inputs=inputs, outputs=output_matrix(model))
        if 0 < settings.cutoff < len(model.words) + model.settings.get("bucket", 0):
            model = pruned(model, settings.cutoff)
            if paths:
                training = settings.for_retraining()
                text = LabelledText(_blocks(paths, settings, job), training)
                model = retrained(model, training, text, partial(_train_aside, training, text, "Training"))
        elif settings.retrain:
            report.summary("No row is cut off, so there is nothing for -retrain to make up for")
        return job.write(quantized(model, settings, settings.workers, settings.seed))


def _train(settings: Supervised, data: TrainingSet, loop: Loop) -> Model:
    """Train one model. A checkpoint's choices win over new ones, which another release may make differently."""
    if loop.resumed("model"):
        saved = {name: loop.resumed(name) for name in CHOSEN if name not in settings.given}
        saved["svm"], saved["dropout"] = bool(saved["svm"]), saved["dropout"] or 0.0  # Earlier releases lack both.
        settings = replace(settings, **saved)
    else:
        settings = chosen(settings, data)
    loop.require_settings(settings)
    calibration = Calibration(*saved_scale) if (saved_scale := loop.resumed("calibration")) else None
    learner = new_learner(settings, data, partial(_train_aside, settings, data.text, "Calibrating"), calibration)
    if settings.svm:
        report.summary(f"Chose {learner.settings.described()}; {settings.spelled('alpha')} trains as fastText does")
    fingerprints = {"init": f"{zlib.crc32(data.pretrained.vectors.tobytes()):08x}"} if data.pretrained else {}
    loop.run(learner, data.text, partial(learner.model, to_resume=True), None, fingerprints)
    return learner.model()


class _AfterEpoch(Monitor):
    """A `Monitor` that only tells a function the number of each finished epoch."""

    def __init__(self, tell: Callable[[int], None]) -> None:
        self._tell = tell

    def measure(self, record: Record) -> Record:
        self._tell(record["epoch"])
        return record


def _train_aside(
    settings: Supervised,
    text: LabelledText,
    stage: str,
    learner: Svm | Network,
    check: Callable[[], None] = lambda: None,
) -> None:
    """Run a learner with no log and no checkpoint. `check` is called after each epoch, and may raise an error."""
    plain = Supervised(threads=settings.threads)
    with report.meter(stage, learner.epochs, "epochs") as meter, Job[Model](plain, []) as job:

        def after_epoch(epoch: int) -> None:
            meter.update(epoch)
            check()

        with report.muted():
            Loop(plain, job).run(learner, text, learner.model, monitor=_AfterEpoch(after_epoch))


def _blocks(paths: Sequence[str], settings: Supervised | Quantize, job: Job[Model]) -> Iterator[bytes]:
    """Return labelled text as blocks of whole lines, which have gone through the job's tokenizer if it has one."""
    blocks = job.reading(line_blocks(file_utf8(paths, settings)))
    if not job.tokenizer:
        return blocks
    return job.reading(ordered_map(Pipeline(job.tokenizer.rules, settings.label).block, blocks, settings.workers))


def _add_results(job: Job[Model], settings: Supervised) -> Callable[[Supervised, TrainingSet], None]:
    """Name the files of `-output`, and return a function that refuses a model for which their disk has no room."""
    prefix, suffix = settings.output, ".ftz" if settings.autotune_modelsize else ".bin"
    output = job.add(prefix and prefix + suffix, partial(write_fasttext, workers=settings.workers), format="fasttext")
    job.add(prefix and f"{prefix}.vec", partial(write_vectors, format="text", workers=settings.workers))
    job.add(f"{prefix}.output" if prefix and settings.save_output else None, _write_label_vectors)

    def require_room(settings: Supervised, data: TrainingSet) -> None:
        if output and not settings.autotune_modelsize:
            rows = data.dictionary.words + settings.buckets
            require_disk_space({output: 4 * rows * settings.size}, settings.to_shrink())

    return require_room


def _pretrained(settings: Supervised, job: Job[Model]) -> Model | None:
    """Return the vectors of `-pretrainedVectors`, without the words that a line cannot hold."""
    if not settings.init:
        return None
    model = read_model(settings.init, Decoding())
    job.inherit_tokenizer(model)
    if "size" in settings.given and model.vectors.shape[1] != settings.size:
        flag = settings.spelled("size")
        raise UsageError(
            f"{model.name} has vectors of size {model.vectors.shape[1]}, not {flag} {settings.size}; leave {flag} out"
        )
    kept = [
        row
        for row, word in enumerate(model.words)
        if not set(word) & set(" \t\n\r\v\f\0") and not word.startswith(settings.label)
    ]
    return Model.of_vectors([model.words[row] for row in kept], model.vectors[kept])


def _summarize(data: TrainingSet) -> None:
    text, dictionary = data.text, data.dictionary
    report.summary(
        f"Read {text.tokens - text.lines:,} tokens in {text.lines:,} lines, "
        f"with {dictionary.words:,} words and {dictionary.labels:,} labels"
    )
    if text.unlabelled_lines:
        report.warning(f"{text.unlabelled_lines:,} of the {text.lines:,} lines have no label, and are left out")


def _write_label_vectors(stream: BinaryIO, model: Model) -> None:
    labels = [label.decode(errors="backslashreplace") for label in labels_of(model)]
    write_vectors(stream, Model.of_vectors(labels, model.arrays["outputs"]), "text")
