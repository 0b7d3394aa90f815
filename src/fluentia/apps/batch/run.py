"""A batch run from start to end: list, check, score what is left, write."""

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fluentia.apps.batch.columns import COLUMNS, Record, flat_row
from fluentia.apps.batch.formats import write_json_lines, writer_for
from fluentia.apps.batch.journal import Journal, journal_path, open_journal
from fluentia.apps.batch.ownership import owned_path, refuse_foreign
from fluentia.apps.batch.progress import progress_bar
from fluentia.apps.batch.speakers import SPEAKER_COLUMNS, speakers_of, summarise
from fluentia.apps.batch.tasks import Outcome, Task, list_tasks
from fluentia.apps.batch.threads import score_on_threads
from fluentia.apps.batch.worker import Worker
from fluentia.apps.exports import Exports
from fluentia.cores import one_blas_thread
from fluentia.devices import check_device_name
from fluentia.errors import UsageError, needs_extra
from fluentia.files import StrPath, is_stream, real_path
from fluentia.reports.terminal import printable
from fluentia.scoring.model import Model
from fluentia.scoring.scorer import Scorer
from fluentia.tables import refuse_overwrite
from fluentia.training.corpus import listed_files, read_corpus
from fluentia.training.recording import Corpus

logger = logging.getLogger(__name__)

Runner = Callable[[Worker, Sequence[Task], int | None], Generator[Outcome, None, None]]


@dataclass(frozen=True)
class BatchResult:
    """Counts of the output's rows. `reused` of them came from an earlier run."""

    scored: int
    unscorable: int
    errors: int
    reused: int

    @property
    def total(self) -> int:
        return self.scored + self.unscorable + self.errors


def score_batch(
    source: StrPath,
    output: StrPath,
    *,
    by_speaker: StrPath | None = None,
    model: StrPath | Model | None = None,
    language: str | None = None,
    device: str = "auto",
    jobs: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    fast: bool = False,
    intents: StrPath | None = None,
    textgrid: StrPath | None = None,
    html: StrPath | None = None,
    encoding: str | None = None,
) -> BatchResult:
    """Score a folder, manifest or Kaldi directory into `output`, going on from any earlier run.

    `by_speaker` names a second output. `jobs` recordings are scored at once, by default one a core.
    `ray` is a Ray cluster's address, or "local". `textgrid` and `html` are folders for exports.
    `encoding` is that of a manifest that is not Unicode.
    """
    if jobs is not None and jobs < 1:
        raise UsageError(f"expected 1 or more jobs, received {jobs}")
    names = [Path(name) for name in (output, by_speaker) if name is not None]
    writers = [writer_for(name) for name in names]
    # Two links to one output must meet at one journal.
    outputs = [name if is_stream(name) else real_path(name) for name in names]
    journal_file = journal_path(outputs)
    refuse_overwrite([*outputs, journal_file], inputs=[source])
    if journal_file is None or not journal_file.exists():  # a refusal leaves no new journal behind
        for path in outputs:
            refuse_foreign(path, ())
    check_device_name(device)
    run = _runner(ray, device, intents)
    here = device if ray in (None, "local") else "cpu"  # a cluster's driver needs no GPU
    scorer = Scorer(model, language=language, device=here, threads=1, fast=fast, intents=intents)
    exports = Exports(textgrid_dir=textgrid, html_dir=html)
    corpus = read_corpus(source, encoding=encoding)
    for warning in corpus.warnings:
        logger.warning("warning: %s", printable(warning))
    if fast and any(recording.text for recording in corpus.recordings):
        logger.warning("warning: fast scoring writes no words, so the prompts are not used")
    speakers = speakers_of(corpus) if by_speaker is not None else None
    tasks = list_tasks(corpus, scorer)

    with open_journal(journal_file) as journal:
        for path in outputs:
            refuse_foreign(path, journal.digests_written(path))
        left = journal.unfinished(tasks)
        if left:
            with (
                progress_bar(total=len(tasks), done=len(tasks) - len(left), shown=progress) as advance,
                one_blas_thread(),
                closing(run(Worker(scorer), left, jobs)) as outcomes,
            ):
                for outcome in outcomes:
                    journal.save(outcome)
                    advance(outcome)

        statuses: Counter[str] = Counter()
        records = _records(corpus, tasks, journal, statuses)
        with owned_path(outputs[0], journal) as draft:
            writers[0](draft, COLUMNS, records if writers[0] is write_json_lines else map(flat_row, records))
        if speakers:
            rows = summarise(map(_valid_text, speakers), map(journal.assessment, tasks))
            with owned_path(outputs[1], journal) as draft:
                writers[1](draft, SPEAKER_COLUMNS, rows)
        if textgrid is not None or html is not None:
            for task, record in zip(tasks, _records(corpus, tasks, journal, Counter()), strict=True):
                exports.write(record, task.path, name=record["id"])
    fresh = {task.key for task in left}
    reused = sum(task.key not in fresh for task in tasks)
    return BatchResult(statuses["scored"], statuses["unscorable"], statuses["error"], reused)


def _runner(ray: str | None, device: str, intents: StrPath | None) -> Runner:
    if ray is None:
        return score_on_threads
    with needs_extra("ray"):
        from fluentia.apps.batch.cluster import score_on_ray

    return partial(score_on_ray, address=ray, device=device, intents=intents and real_path(intents))


def _records(corpus: Corpus, tasks: list[Task], journal: Journal, statuses: Counter[str]) -> Iterator[Record]:
    """Each assessment under the corpus's present names, counted into `statuses` on the way."""
    for recording, file, task in zip(corpus.recordings, listed_files(corpus), tasks, strict=True):
        assessment = journal.assessment(task)
        statuses[assessment["status"]] += 1
        yield assessment | {
            "file": _valid_text(file),
            "reason": _valid_text(assessment["reason"]),
            "id": _valid_text(recording.id),
            "speaker": recording.speaker,
            "prompt": recording.text,
        }


def _valid_text(text: str | None) -> str | None:
    """A file's name need not be valid Unicode, but an output must be."""
    return text and text.encode(errors="backslashreplace").decode()
