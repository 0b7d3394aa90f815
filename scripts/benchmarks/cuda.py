"""Scoring on CUDA, beside the same machine's CPU in the same run.

    python -m scripts.benchmarks.cuda SPEECHOCEAN/test/recordings.csv [--clips 300]

Models are loaded and warm. Each device gets as many clips at once as `fluentia batch` gives it.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from fluentia import Assessment, Scorer
from fluentia.audio import SAMPLE_RATE
from fluentia.audio.decode import load_audio
from fluentia.core.threads import map_on_cores, usable_cores
from scripts.common import show
from scripts.speechocean import spread_sample


def score_all(scorer: Scorer, paths: list[Path]) -> tuple[list[Assessment], float]:
    list(map_on_cores(scorer.score, paths[: 2 * scorer.concurrency], threads=scorer.concurrency))
    start = time.perf_counter()
    results = list(map_on_cores(scorer.score, paths, threads=scorer.concurrency))
    return results, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--clips", type=int, default=300)
    args = parser.parse_args()
    paths = [recording.path for recording in spread_sample(args.corpus, args.clips)]
    audio = np.concatenate([load_audio(path).samples for path in paths])
    rows = []
    for fast in (False, True):
        (on_cpu, cpu_s), (on_cuda, cuda_s) = (
            score_all(Scorer(device=device, threads=1, fast=fast), paths) for device in ("cpu", "cuda")
        )
        moved = [abs(a.score - b.score) for a, b in zip(on_cpu, on_cuda, strict=True) if a.score and b.score]
        speeds = [f"{len(audio) / SAMPLE_RATE / taken_s:.0f}" for taken_s in (cpu_s, cuda_s)]
        difference = f"{np.mean(moved):.3f}, at most {max(moved):.2f}"
        rows.append(["`--fast`" if fast else "full", *speeds, f"{cpu_s / cuda_s:.1f}", difference])
    long, times_s, scores = audio[: 600 * SAMPLE_RATE], [], []
    for scorer in (Scorer(device="cpu"), Scorer(device="cuda")):
        scorer.score(paths[0])
        start = time.perf_counter()
        scores.append(scorer.score(long, SAMPLE_RATE).score or np.nan)
        times_s.append(time.perf_counter() - start)
    speeds = [f"{len(long) / SAMPLE_RATE / taken_s:.0f}" for taken_s in times_s]
    name = f"one recording of {len(long) / SAMPLE_RATE / 60:.0f} minutes"
    rows.append([name, *speeds, f"{times_s[0] / times_s[1]:.1f}", f"{np.ptp(scores):.2f}"])
    title = (
        f"{len(paths)} clips, {usable_cores()} cores, {torch.cuda.get_device_name()}, "
        f"{torch.cuda.max_memory_allocated() / 2**30:.1f} GiB of its memory at the peak"
    )
    show(title, ["", "CPU, × real time", "CUDA, × real time", "CUDA ÷ CPU", "Difference in score"], rows)


if __name__ == "__main__":
    main()
