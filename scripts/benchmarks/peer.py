"""faster-whisper as a process of its own, for speed.py: int8, greedy, with word times.

python -m scripts.benchmarks.peer CONVERTED_FOLDER THREADS [--batched] FILE...
"""

import argparse
import json

from faster_whisper import BatchedInferencePipeline, WhisperModel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    parser.add_argument("threads", type=int)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--batched", action="store_true")
    args = parser.parse_args()
    model = WhisperModel(args.folder, device="cpu", compute_type="int8", cpu_threads=args.threads)
    transcribe = (BatchedInferencePipeline(model) if args.batched else model).transcribe
    for file in args.files:
        segments, _ = transcribe(file, language="en", beam_size=1, temperature=0, word_timestamps=True)
        print(json.dumps({"transcript": " ".join(segment.text for segment in segments)}))


if __name__ == "__main__":
    main()
