"""Pre-train the shipped phoneme encoder again.

    python -m scripts.models.rebuild_phoneme_encoder meetings_train.txt.gz

The text is the AMI and ICSI meetings of QMSum's training split, a turn a line. The card is left as it is.
It takes 40 minutes of one core, and a run that was stopped goes on from its checkpoint in the cache.
"""

import argparse
import gzip
import shutil
import tempfile
from pathlib import Path

from fluentia.core.files import atomic_path, cache_dir, shipped_folder
from fluentia.text_models.intents import pretrain_encoder
from fluentia.text_models.intents.options import SHIPPED_ENCODER


def read_lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def rebuild(meetings: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch) / SHIPPED_ENCODER
        losses = pretrain_encoder(
            read_lines(meetings),
            built,
            progress=True,
            checkpoint=cache_dir() / f"{SHIPPED_ENCODER}.checkpoint",
        )
        for file in built.iterdir():
            with atomic_path(shipped_folder() / SHIPPED_ENCODER / file.name) as draft:
                shutil.copyfile(file, draft)
    return losses


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meetings", type=Path)
    print(rebuild(parser.parse_args().meetings))
