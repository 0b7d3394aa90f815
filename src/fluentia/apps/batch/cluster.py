"""Scoring on Ray Data, with one loaded model an actor. Only the driver touches the journal."""

import json
import logging
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from math import ceil
from typing import Any

import ray
import ray.data
from ray.exceptions import RayError

from fluentia.apps.batch.ray_session import ClusterError, ray_session
from fluentia.apps.batch.tasks import Outcome, Task
from fluentia.apps.batch.threads import score_on_threads
from fluentia.apps.batch.worker import Worker
from fluentia.errors import ModelError
from fluentia.files import StrPath
from fluentia.scoring.scorer import Scorer

_FILES_A_BLOCK = 8  # a block's results arrive together, so this much is redone when an actor dies
_FILES_A_GPU_BLOCK = 256
_RETRIES = 1  # Ray's default is no limit, and a file that kills its actor would go round for ever


def score_on_ray(
    worker: Worker,
    tasks: Sequence[Task],
    jobs: int | None,
    *,
    address: str,
    device: str,
    intents: StrPath | None,
) -> Generator[Outcome, None, None]:
    """Outcomes as they finish. The driver's model is sent along, so every machine has the same one."""
    with ray_session(address, jobs):
        scorer, on_gpus = worker.scorer, device == "cuda"
        model = ray.put(scorer.model)  # held here, so that a restarted actor still finds it
        make_worker = partial(
            _load_worker, model, language=scorer.language, device=device, fast=scorer.fast, intents=intents
        )
        places = int(ray.cluster_resources().get("GPU" if on_gpus else "CPU", 0))
        if on_gpus and not places:
            raise ClusterError(
                "CUDA was asked for, but the Ray cluster has no GPU. Use the device cpu or auto"
            )
        actors = jobs or max(places, 1)
        largest = _FILES_A_GPU_BLOCK if on_gpus else _FILES_A_BLOCK
        left = {task.key: task for task in tasks}
        # What a lost block held goes round again singly, so that only the file at fault fails.
        for block_size in (min(largest, ceil(len(tasks) / actors / 4)), 1):
            if left:
                for outcome in _map(make_worker, list(left.values()), actors, block_size, on_gpus):
                    left.pop(outcome.task.key, None)
                    yield outcome
        for task in left.values():
            yield worker.failure(task, "the Ray worker died each time that it was given this file")


def _load_worker(model: Any, **options: Any) -> Worker:
    return Worker(Scorer(ray.get(model), threads=1, **options))


class _ScoreFiles:
    """Rows travel as JSON, because Arrow refuses a file name that is not valid Unicode."""

    def __init__(self, make_worker: Callable[[], Worker], on_gpu: bool) -> None:
        self._worker = make_worker()
        self._at_once = None if on_gpu else 1

    def __call__(self, block: dict[str, Any]) -> dict[str, Any]:
        tasks = [Task(*json.loads(item)) for item in block["item"]]
        try:
            replies: list[dict[str, object]] = [
                {"outcome": outcome} for outcome in score_on_threads(self._worker, tasks, self._at_once)
            ]
        except ModelError as error:  # raised here, it would pass for a lost block
            replies = [{"model_error": str(error)}]
        return {"item": [json.dumps(reply) for reply in replies]}


def _map(
    make_worker: Callable[[], Worker], tasks: list[Task], actors: int, size: int, on_gpus: bool
) -> Iterator[Outcome]:
    blocks = ceil(len(tasks) / size)
    actors = min(actors, blocks)
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)  # it narrates over our progress bar
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # nothing else limits the retries
    try:
        dataset = ray.data.from_items([json.dumps(task) for task in tasks], override_num_blocks=blocks)
        dataset.context.enable_progress_bars = False
        dataset.context.max_errored_blocks = -1
        scored = dataset.map_batches(
            _ScoreFiles,
            batch_size=None,
            fn_constructor_args=(make_worker, on_gpus),
            compute=ray.data.ActorPoolStrategy(
                min_size=1,
                initial_size=actors,
                max_size=actors,
                max_tasks_in_flight_per_actor=1,  # a queued block would die with the one ahead of it
            ),
            num_cpus=1,
            num_gpus=int(on_gpus),
            max_task_retries=_RETRIES,
        )
        for batch in scored.iter_batches(batch_size=None, prefetch_batches=0):
            for reply in map(json.loads, batch["item"]):
                if "model_error" in reply:
                    raise ModelError(f"on a Ray worker: {reply['model_error']}")
                task, digest, assessment = reply["outcome"]
                yield Outcome(Task(*task), digest, assessment)
    except RayError as error:
        raise ClusterError(
            f"Ray stopped the run: {error}\nCheck that every machine has this version of Fluentia. "
            "What was scored is kept: run the same command again"
        ) from error
