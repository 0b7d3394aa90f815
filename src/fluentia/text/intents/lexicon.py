"""How English words sound, and how often they are said. data/README.md gives the sources."""

import lzma
import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

from fluentia.text.intents.letter_sounds import sound_out
from fluentia.text.intents.words import UNKNOWN

LEXICON_FILE = Path(__file__).with_name("data") / "lexicon.tsv.xz"
VOWELS = ("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW")
PHONEMES = (*VOWELS, *"BDFGKLMNPRSTVWYZ", "CH", "DH", "HH", "JH", "NG", "SH", "TH", "ZH")

Sounds = bytes  # an index into PHONEMES in each byte, which makes slices quick to look up

_INDEX = {phoneme: index for index, phoneme in enumerate(PHONEMES)}


def sounds_of(arpabet: str) -> Sounds:
    return bytes(_INDEX[phoneme] for phoneme in arpabet.split())


@lru_cache(maxsize=2**16)
def pronounce(word: str) -> Sounds:
    """From CMUdict; failing that letter by letter if there is no vowel, and else by spelling rules."""
    if word == UNKNOWN:
        return b""
    plain = re.sub("[^a-z']", "", unicodedata.normalize("NFKD", word))
    entries = _entries()
    if plain in entries:
        return sounds_of(entries[plain].partition("\t")[0])
    letters = plain.replace("'", "")
    if not re.search("[aeiouy]", letters):
        return b"".join(map(pronounce, letters))
    return sounds_of(" ".join(sound_out(letters)))


@cache
def common_words() -> dict[str, float]:
    """The words that a recogniser is likely to write, each with its share of speech."""
    per_billion = {word: entry.partition("\t")[2] for word, entry in _entries().items()}
    return {word: int(count) / 1e9 for word, count in per_billion.items() if count}


@cache
def _entries() -> dict[str, str]:
    lines = lzma.decompress(LEXICON_FILE.read_bytes()).decode().splitlines()
    return dict(line.split("\t", 1) for line in lines)
