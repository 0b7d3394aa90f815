"""Scoring on CUDA, beside the same machine's CPU in the same run.

    python -m scripts.benchmarks.cuda
    python -m scripts.benchmarks.cuda SPEECHOCEAN/test/recordings.csv [--clips 300]

With no corpus it downloads nothing: it runs the CUDA tests that need no download, and then times a Whisper of
base's size with random weights. `--device cpu` tries all this on torch's CPU.

Models are loaded and warm. Each device gets as many clips at once as `fluentia batch` gives it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fluentia import FluentiaError, Scorer
from fluentia.acoustic.phones.head import ASR, LAYERS
from fluentia.audio import SAMPLE_RATE
from fluentia.audio.decode import Audio, load_audio
from fluentia.core.devices import pick_device
from fluentia.core.threads import map_on_cores, one_blas_thread, usable_cores
from scripts.common import CHECKOUT, show
from scripts.speechocean import spread_sample
from tests.random_whisper import BASE, SENTENCE, write_random_whisper

TESTS = (
    "tests/acoustic/test_torch_device.py",
    "tests/training/test_network.py::test_held_out_recordings_are_scored_well",
)
Work = Callable[[Audio], Any]


def timed(work: Work, clips: Sequence[Audio], at_once: int) -> tuple[list[Any], float]:
    """The results, and the speed as a multiple of real time."""
    list(map_on_cores(work, clips[: 2 * at_once], threads=at_once))
    start = time.perf_counter()
    results = list(map_on_cores(work, clips, threads=at_once))
    return results, sum(clip.duration_s for clip in clips) / (time.perf_counter() - start)


def whisper_alone(scorer: Scorer) -> Work:
    encoder, decoder = scorer.backend.encoder(ASR), scorer.backend.decoder(ASR, "en")

    def transcribe(clip: Audio) -> None:
        encoding = encoder.encode(clip.samples, layers=LAYERS)
        decoder.decode(encoding, decoder.vocabulary.budget(encoding.steps))

    return transcribe


def compare(clips: Sequence[Audio], device: str, prompt: str | None) -> None:
    def scoring(scorer: Scorer) -> Work:
        return partial(scorer.score, text=None if scorer.fast else prompt)

    long = Audio(np.concatenate([clip.samples for clip in clips])[: 600 * SAMPLE_RATE])
    cases = {
        "Whisper alone": (whisper_alone, clips, {"threads": 1}),
        "full": (scoring, clips, {"threads": 1}),
        "`--fast`": (scoring, clips, {"threads": 1, "fast": True}),
        f"one recording of {long.duration_s:.0f} s": (lambda scorer: scorer.score, [long], {}),
    }
    rows = []
    for name, (work_of, recordings, options) in cases.items():
        scorers = (Scorer(**options), Scorer(device=device, backend="torch", **options))
        (theirs, on_cpu), (ours, on_device) = (
            timed(work_of(scorer), recordings, scorer.concurrency) for scorer in scorers
        )
        pairs = [(a.score, b.score) for a, b in zip(theirs, ours, strict=True) if a and b]
        moved = [abs(a - b) for a, b in pairs if a is not None and b is not None]
        difference = f"{np.mean(moved):.3f}, at most {max(moved):.2f}" if moved else ""
        scored = f"{len(moved)} of {len(pairs)}" if pairs else ""
        rows.append(
            [name, f"{on_cpu:.0f}", f"{on_device:.0f}", f"{on_device / on_cpu:.1f}", scored, difference]
        )
    title = f"{len(clips)} clips, {usable_cores()} cores"
    if device == "cuda":
        peak_gib = torch.cuda.max_memory_allocated() / 2**30
        title += f", {torch.cuda.get_device_name()}, {peak_gib:.1f} GiB of its memory at the peak"
    speeds = ["ONNX on the CPU, × real time", f"torch on {device}, × real time", "Ratio"]
    show(title, ["", *speeds, "Scored by both", "Difference in score"], rows)


def with_random_weights(count: int, device: str) -> int:
    """Returns the status of the tests."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    status = subprocess.run([sys.executable, "-m", "pytest", "-q", *TESTS], cwd=CHECKOUT).returncode
    sentence = load_audio(CHECKOUT / "tests" / "clips" / "sentence.opus").samples
    # Each at another pace, so that shapes vary as they do in use.
    paces = np.linspace(0.85, 1.15, count)
    places = (np.arange(0, len(sentence) - 1, pace) for pace in np.random.default_rng(0).permutation(paces))
    clips = [Audio(np.interp(at, np.arange(len(sentence)), sentence).astype(np.float32)) for at in places]
    with tempfile.TemporaryDirectory() as work, chdir(work):
        os.environ["FLUENTIA_CACHE"] = work
        write_random_whisper(Path(ASR), **BASE)  # a folder with a hub model's name is taken in its place
        compare(clips, device, SENTENCE)
    print("\nThe weights are random, so the speeds count, and the scores mean nothing.")
    return status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?")
    parser.add_argument("--clips", type=int, default=300)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    args = parser.parse_args()
    try:
        pick_device(args.device)  # or the tests would be skipped, and seem to pass
    except FluentiaError as error:
        sys.exit(str(error))
    with one_blas_thread():
        if args.corpus is None:
            sys.exit(with_random_weights(args.clips, args.device))
        compare([load_audio(one.path) for one in spread_sample(args.corpus, args.clips)], args.device, None)


if __name__ == "__main__":
    main()
