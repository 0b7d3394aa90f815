"""The service's throughput against `fluentia batch`, its latency, and its memory over many requests.

    python -m scripts.benchmarks.service CORPUS [--clips 500] [--rounds 4] [--clients 8]

Batch scores the clips once, and its start-up is taken off its time. The service gets the same clips in each
round, from clients that share its cores. Exits with 1 if it misses a target. Memory is read on Linux only.
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import httpx
import numpy as np

from fluentia.core.threads import usable_cores
from fluentia.data.corpus import read_corpus
from scripts.benchmarks.batch import make_corpus
from scripts.common import FLUENTIA, run_process, show
from tests.servers import Client, running_server

LEAST_SHARE_OF_BATCH = 0.8
MOST_MEMORY_GROWTH = 1.1  # from the end of the first round to the end of the last
HEALTH_EVERY_S = 0.5
HEADER = ["Requests", "Errors", "Clips a second", "Of batch", "p50, s", "p95, s"]
HEADER += ["Health p95, ms", "Memory, MB"]


def batch_seconds(clips: list[Path]) -> float:
    with tempfile.TemporaryDirectory() as name:
        corpus = make_corpus(Path(name, "corpus"), clips, len(clips))
        return run_process(*FLUENTIA, "batch", corpus, "-o", Path(name, "scores.jsonl")).wall_s


def latency_s(client: Client, clip: Path) -> float:
    """NaN for an error."""
    content, began = clip.read_bytes(), time.perf_counter()
    try:
        client.score(content, name=clip.name).raise_for_status()
    except httpx.HTTPError as error:
        print(f"{clip}: {error!r}", file=sys.stderr)
        return np.nan
    return time.perf_counter() - began


def one_round(client: Client, clips: list[Path], clients: int) -> tuple[float, list[float], list[float]]:
    """Clips a second, each request's latency, and that of health checks made meanwhile."""
    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        requests = [pool.submit(latency_s, client, clip) for clip in clips]
        health_s = []
        while not health_s or wait(requests, HEALTH_EVERY_S).not_done:
            health_s.append(client.get("/healthz").raise_for_status().elapsed.total_seconds())
    return len(clips) / (time.perf_counter() - began), [request.result() for request in requests], health_s


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", help="a folder of audio, or a manifest")
    parser.add_argument("--clips", type=int, default=500, help="taken evenly from the corpus")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--clients", type=int, default=8)
    args = parser.parse_args()
    paths = [recording.path for recording in read_corpus(args.corpus).recordings]
    if not 2 <= args.clips <= len(paths) or min(args.rounds, args.clients) < 1:
        parser.error(f"expected 2 to {len(paths)} clips, and 1 or more rounds and clients")
    clips = paths[:: len(paths) // args.clips][: args.clips]

    batch_rate = (len(clips) - 1) / (batch_seconds(clips) - batch_seconds(clips[:1]))
    rows, rates, memories, errors = [], [], [], 0
    with running_server() as server, Client(server.url) as client:
        for done in range(1, args.rounds + 1):
            rate, latencies_s, health_s = one_round(client, clips, args.clients)
            rates.append(rate)
            memories.append(client.metric("process_resident_memory_bytes"))
            errors += int(np.isnan(latencies_s).sum())
            percentiles = (f"{value:.2f}" for value in np.nanpercentile(latencies_s, [50, 95]))
            speed = [f"{rate:.2f}", f"{rate / batch_rate:.0%}", *percentiles]
            health_ms = 1000 * np.percentile(health_s, 95)
            rows.append(
                [f"{done * len(clips):,}", errors, *speed, f"{health_ms:.0f}", round(memories[-1] / 1e6)]
            )
    title = f"{args.clients} clients, {usable_cores()} cores. Batch: {batch_rate:.2f} clips a second"
    show(title, HEADER, rows)
    fast = len(rates) / sum(1 / rate for rate in rates) >= LEAST_SHARE_OF_BATCH * batch_rate
    return int(bool(errors) or not fast or memories[-1] > MOST_MEMORY_GROWTH * memories[0])


if __name__ == "__main__":
    sys.exit(main())
