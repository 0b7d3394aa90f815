"""Pre-train the shipped phoneme encoder again.

    python -m scripts.models.rebuild_phoneme_encoder meetings_train.txt.gz

The text is the AMI and ICSI meetings of QMSum's training split, a turn a line. The card is left as it is.
"""

import argparse
import gzip
import shutil
import tempfile
from pathlib import Path

from fluentia.core.files import atomic_path, shipped_folder
from fluentia.text_models.intents import PretrainingOptions, pretrain_encoder
from fluentia.text_models.intents.options import SHIPPED_ENCODER

SHIPPED_OPTIONS = PretrainingOptions(steps=500)


def read_lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def rebuild(meetings: Path, options: PretrainingOptions) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch) / SHIPPED_ENCODER
        losses = pretrain_encoder(read_lines(meetings), built, options, progress=True)
        for file in built.iterdir():
            with atomic_path(shipped_folder() / SHIPPED_ENCODER / file.name) as draft:
                shutil.copyfile(file, draft)
    return losses


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meetings", type=Path)
    print(rebuild(parser.parse_args().meetings, SHIPPED_OPTIONS))
