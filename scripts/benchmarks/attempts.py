"""What is no real attempt, and must be found; and real attempts that look like those, and must not be.

    apt-get install espeak-ng flite fillets-ng-data-{cs,nl} tuxpaint-stamps-default
    python -m scripts.benchmarks.attempts SPEECHOCEAN/test FLEURS MONOLOGUES /usr/share

No voice or language here trained the probe or set a threshold, except that the synthetic voices are the same,
and that it has heard synthetic Catalan, Czech, Danish and Dutch. accuracy.py counts the learners' own clips.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from fluentia import Assessment, Scorer
from fluentia.audio import SAMPLE_RATE, Samples
from fluentia.audio.decode import load_audio
from fluentia.core.threads import map_on_cores
from fluentia.data.recording import Recording
from fluentia.text.languages import IDENTIFIED
from fluentia.training.augmentation.degradation import add_noise, change_tempo, shift_voice
from scripts.benchmarks.mixtures import at_level, by_speaker, joined_answer, sentence, silence, with_room_tone
from scripts.common import show
from scripts.models import phone_speech
from scripts.models.language_speech import nonsense, some_words, speak_foreign
from scripts.speechocean import read_split

SYNTHETIC_LANGUAGES = ("de", "el", "es", "hi", "pl", "pt", "tr", "uk")
DESCRIBED_LANGUAGES = ("be", "ca", "da", "lt")

Clips = list[tuple[Samples, str | None]]  # each with its language


def some(items: Sequence, count: int, rng: Generator) -> list:
    return [items[at] for at in rng.permutation(len(items))[:count]]


def strung(files: Sequence[Path], rng: Generator, seconds: float = 6) -> Samples:
    """Short lines, one after another."""
    parts: list[Samples] = []
    while sum(map(len, parts)) < seconds * SAMPLE_RATE:
        parts += [at_level(load_audio(files[rng.integers(len(files))]).samples, 0), silence(0.2)]
    return np.concatenate(parts)


def not_english(
    learners: list[Recording], fleurs: Path, share: Path, rng: Generator
) -> Iterator[tuple[str, Clips]]:
    yield "French (FLEURS)", [(load_audio(file).samples, "fr") for file in sorted(fleurs.glob("*-fr-*.ogg"))]
    lines = {
        code: sorted((share / "games/fillets-ng/sound").glob(f"*/{code}/*-m-*.ogg")) for code in ("cs", "nl")
    }
    lines |= {code: sorted((share / "tuxpaint").rglob(f"*_desc_{code}.ogg")) for code in DESCRIBED_LANGUAGES}
    yield (
        "people in six more languages, 6 s each",
        [(strung(files, rng), code) for code, files in lines.items() for _ in range(6)],
    )
    yield (
        "synthetic voices in eight languages, 15 words each",
        [(speak_foreign(some_words(code, rng, 15), code, rng), code) for code in SYNTHETIC_LANGUAGES * 4],
    )
    voices = ("ljspeech", "john", "en-us", "slt") * 4
    yield (
        "nonsense, 10 words each",
        [(phone_speech.speak(nonsense(rng, 10), one, rng), None) for one in voices],
    )
    pairs = (some(learners, 2, rng) for _ in range(20))
    yield "learners played backwards", [(joined_answer(pair, 4)[0][::-1].copy(), None) for pair in pairs]


def english(
    speakers: list[list[Recording]], fleurs: Path, monologues: Path, rng: Generator
) -> Iterator[tuple[str, Clips]]:
    natives = [*sorted(fleurs.glob("*-en-*.ogg")), *sorted(monologues.glob("*.wav"))]
    yield "native readers and monologues", [(load_audio(file).samples, "en") for file in natives]
    french = [one.samples for file in sorted(fleurs.glob("*-fr-*.ogg")) if (one := sentence(file))]
    mixed = []
    for own in some(speakers, 12, rng):
        words = french[rng.integers(len(french))][: round(1.5 * SAMPLE_RATE)]
        mixed.append(np.concatenate([joined_answer(own, 3)[0], words, joined_answer(own[5:], 3)[0]]))
    yield "learners' answers with 1.5 s of French in them", [(samples, "en") for samples in mixed]
    clips = [load_audio(own[0].path).samples for own in some(speakers, 40, rng)]
    noisy = [add_noise(one, rng.standard_normal(len(one), np.float32), snr_db=5) for one in clips]
    yield "learners' sentences in white noise at 5 dB", [(samples, "en") for samples in noisy]


def loop(recording: Recording, rng: Generator) -> Samples:
    """Four to seven times, each at its own pace and pitch, and after its own gap."""
    spoken, parts = sentence(recording.path), []
    for _ in range(rng.integers(4, 8) if spoken else 0):
        varied = shift_voice(
            change_tempo(spoken.samples, rng.uniform(0.88, 1.12)), int(rng.integers(39, 42)) / 40
        )
        parts += [varied, silence(rng.uniform(0.1, 1))]
    return with_room_tone(np.concatenate([silence(0.5), *parts]), rng)


def share_of(found: Sequence[bool]) -> str:
    return f"{np.mean(found):.0%} ({sum(found)} of {len(found)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("split", "fleurs", "monologues", "share"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--loops", type=int, default=40)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    corpus, scorers = read_split(args.split), (Scorer(threads=1), Scorer(threads=1, fast=True))
    speakers = list(by_speaker(corpus).values())

    def results(scorer: Scorer, clips: Sequence[Samples]) -> list[Assessment]:
        return list(map_on_cores(lambda samples: scorer.score(samples, SAMPLE_RATE), clips))

    def row(name: str, clips: Clips) -> list[str]:
        full, fast = (results(scorer, [samples for samples, _ in clips]) for scorer in scorers)
        named = [
            f"sounds like {IDENTIFIED.get(code or '')}," in one.reason
            for one, (_, code) in zip(full, clips, strict=True)
            if "sounds like" in (one.reason or "")
        ]
        refused = (share_of([one.status == "unscorable" for one in each]) for each in (full, fast))
        return [
            name,
            *refused,
            f"{sum(named)} of {len(named)}",
            str(sum("repeated_content" in one.flags for one in full)),
        ]

    header = ["Speech", "Unscorable", "With `--fast`", "Names that are right", "Called repeated"]
    others = not_english(list(corpus.recordings), args.fleurs, args.share, rng)
    show("Not English", header, (row(*kind) for kind in others))
    show("English", header, (row(*kind) for kind in english(speakers, args.fleurs, args.monologues, rng)))
    clips = [loop(own[1], rng) for own in some(speakers, args.loops, rng)]
    for scorer in scorers:
        loops = results(scorer, clips)
        flagged = share_of(["repeated_content" in one.flags for one in loops])
        print(f"\nLoops that are flagged{', with --fast' * scorer.fast}: {flagged}")
        print(f"Loops that are unscorable: {[one.reason for one in loops if one.reason]}")


if __name__ == "__main__":
    main()
