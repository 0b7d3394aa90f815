"""Build the lexicon.

    python -m scripts.models.rebuild_lexicon cmudict.dict meetings_train.txt.gz

`cmudict.dict` is the file of that name in github.com/cmusphinx/cmudict. Intent models depend on each word's
first pronunciation and its frequency, so a change to those needs a new format of their folders.
"""

import argparse
import gzip
import lzma
import re
from collections import Counter
from pathlib import Path

from tokenizers import Tokenizer

from fluentia.core.files import atomic_path
from fluentia.text.lexicon import LEXICON_FILE
from fluentia.text_models.intents.options import PretrainingOptions
from fluentia.text_models.intents.words import words_of

ZIPF_OFFSET = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=Path)
    parser.add_argument("speech", type=Path, help="gzipped transcripts, for word counts")
    args = parser.parse_args()

    # Later pronunciations are marked "word(2)".
    entries = re.findall(
        r"(?m)^([a-z']+)(?:\(\d+\))? ([A-Z0-9 ]+)", args.dictionary.read_text(encoding="utf-8")
    )
    sounds: dict[str, list[str]] = {}
    for word, phonemes in entries:
        sounds.setdefault(word, []).append(phonemes.strip())

    counts = Counter(words_of(gzip.decompress(args.speech.read_bytes()).decode()))
    spoken = {word: count for word, count in counts.items() if word in sounds and count > 1}
    # Meetings have few everyday nouns. BERT's vocabulary has them, roughly in order of frequency.
    ids = Tokenizer.from_pretrained(PretrainingOptions.encoder).get_vocab()
    ranked = sorted((word for word in ids if word in sounds and len(word) > 1), key=ids.__getitem__)
    written = {word: 1 / (rank + ZIPF_OFFSET) for rank, word in enumerate(ranked)}

    per_billion: Counter[str] = Counter()
    for source in (spoken, written):
        total = sum(source.values())
        per_billion.update({word: round(5e8 * weight / total) for word, weight in source.items()})
    lines = [
        f"{word}\t{'|'.join(sounds[word])}"
        + (f"\t{float(f'{per_billion[word]:.2g}'):.0f}" if per_billion[word] else "")
        for word in sorted(sounds)
    ]
    with atomic_path(LEXICON_FILE) as draft:
        draft.write_bytes(lzma.compress("\n".join(lines).encode()))
    print(f"Wrote {len(lines):,} words, {len(per_billion):,} of them common, to {LEXICON_FILE}")


if __name__ == "__main__":
    main()
