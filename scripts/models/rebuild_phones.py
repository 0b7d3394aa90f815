"""Rebuild the shipped phone model.

    python -m scripts.models.rebuild_phones SPEECHOCEAN/train MEETINGS WORK

MEETINGS holds meetings_train.txt.gz, whose sentences the synthetic voices say. They need the programs
espeak-ng and flite. It takes about 45 minutes on two cores, and 6 GB in the folder WORK. After an
interruption it goes on from there.

WORK also gets a model for each fold of the speakers, made without that fold, which `rebuild_scorers` needs.
"""

import argparse
import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save

from fluentia.acoustic.phones.head import PhoneHead
from fluentia.acoustic.phones.model import DEFAULT_MODEL, FOLDER, HEAD_FILE, SCORER_FILE
from fluentia.acoustic.phones.scorer import PhoneScorer
from fluentia.core.files import atomic_path
from fluentia.core.model_folder import CARD_FILE
from fluentia.core.threads import map_on_cores
from fluentia.training.batches import Indexes, speaker_folds
from scripts.common import CHECKOUT, show
from scripts.models import phone_frames, phone_head
from scripts.models.phone_readings import Heard, marked, synthetic_words, with_a_word_swapped
from scripts.models.phone_scorer import Marked, fit_scorer
from scripts.models.phone_speech import RatedSentence, rated_sentences

FOLDS_FILE = "folds.json"  # each speaker's fold's folder

_FOLDS = 4  # the models are numbered by the fold that they lack, so this is the one that lacks none
_FOR_THE_HEAD, _FOR_THE_SCORER = range(400, 3400), 600  # synthetic clips
_MEMBERS, _MEMBERS_OF_A_FOLD = 10, 2
_FALSE_ACCUSATIONS = 0.02  # of the held-out words with full marks
_MADE_UP_WEIGHT = 0.5
_UNRATED = (np.nan, np.nan)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("split", "meetings", "work"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    sentences, work = rated_sentences(arguments.split), arguments.work
    speakers = [one.speaker for one in sentences]
    folds = speaker_folds(speakers, np.array([np.mean(one.accuracy) for one in sentences]), _FOLDS, seed=0)
    heads = _heads(sentences, folds, arguments.meetings, work)
    real, made_up = _readings(sentences, folds, list(map(PhoneHead, heads)), arguments.meetings, work)

    def fit(lacking: int) -> dict[str, np.ndarray]:
        readings = [one for index, one in real.items() if folds[index] != lacking]
        readings += [one for fold, one in made_up if fold != lacking]
        return fit_scorer(readings, members=_MEMBERS if lacking == _FOLDS else _MEMBERS_OF_A_FOLD)

    scorers = list(map(fit, range(_FOLDS + 1)))
    misread_below = _validate(real, sentences, folds, list(map(PhoneScorer, scorers)))
    folders = [*(work / f"without-{fold}" for fold in range(_FOLDS)), CHECKOUT / "models" / DEFAULT_MODEL]
    for folder, head, scorer in zip(folders, heads, scorers, strict=True):
        with FOLDER.writing(folder, overwrite=True) as draft:
            (draft / HEAD_FILE).write_bytes(save(head))
            halved = {name: np.ascontiguousarray(values, np.float16) for name, values in scorer.items()}
            (draft / SCORER_FILE).write_bytes(save(halved))
            FOLDER.write_settings(draft, {"misread_below": misread_below})
            if (folder / CARD_FILE).is_file():
                shutil.copy(folder / CARD_FILE, draft)
    (work / FOLDS_FILE).write_text(
        json.dumps({name: folders[fold].name for name, fold in zip(speakers, folds, strict=True)})
    )


def _heads(
    sentences: Sequence[RatedSentence], folds: Indexes, meetings: Path, work: Path
) -> list[dict[str, np.ndarray]]:
    """Each starts from the synthetic voices, and goes on with the learners outside its fold."""
    files = [work / f"head{lacking}.safetensors" for lacking in range(_FOLDS + 1)]
    if missing := [lacking for lacking, file in enumerate(files) if not file.exists()]:
        clean, altered = (
            phone_frames.learners(sentences, work),
            phone_frames.altered_learners(sentences[::2], work),
        )
        voices = phone_frames.synthetic(_FOR_THE_HEAD.stop, meetings, sentences, work)
        projection = phone_head.Projection.fit(list(filter(None, clean + voices + altered)))
        learners = [
            (
                folds[index],
                phone_head.learner_lesson(
                    projection(clip), sentences[index], heard.details["features"]["word_count"]
                ),
            )
            for index, clip in (*enumerate(clean), *zip(range(0, len(clean), 2), altered, strict=True))
            if clip and (heard := clean[index])
        ]
        synthetic = [
            phone_head.synthetic_lesson(projection(clip), clip.details)
            for clip in voices[_FOR_THE_HEAD.start :]
            if clip
        ]
        start = phone_head.trained(phone_head.Head(), [synthetic] * 3, 3e-3)
        synthetic = [phone_head.relabelled(start, lesson) for lesson in synthetic]

        def train(lacking: int) -> None:
            own = [lesson for fold, lesson in learners if fold != lacking]
            head = phone_head.trained(start, [own + synthetic[epoch % 2 :: 2] for epoch in range(5)], 2.5e-3)
            with atomic_path(files[lacking]) as draft:
                draft.write_bytes(save(phone_head.exported(head, own + synthetic[:300], projection)))

        list(map_on_cores(train, missing))
    return list(map(load_file, files))


def _readings(
    sentences: Sequence[RatedSentence], folds: Indexes, heads: Sequence[PhoneHead], meetings: Path, work: Path
) -> tuple[dict[int, Marked], list[tuple[int, Marked]]]:
    """Real ones by their index, and made-up ones with their folds. No head has learnt what it hears."""
    rng, real, made_up = np.random.default_rng(0), {}, []

    def scores(one: RatedSentence) -> tuple[float, float]:
        return float(np.mean(one.accuracy) + np.median(one.accuracy)) / 2, float(np.mean(one.fluency))

    for index, clip in enumerate(phone_frames.learners(sentences, work)):
        if clip:
            heard, sentence = Heard.of(clip, heads[folds[index]]), sentences[index]
            real[index] = marked(heard, sentence.words, scores(sentence))
            if (
                index % 2
                and np.mean(sentence.accuracy) >= 7.5
                and (words := with_a_word_swapped(sentence.words, rng))
            ):
                made_up.append((folds[index], marked(heard, words, _UNRATED, _MADE_UP_WEIGHT)))
    altered = phone_frames.altered_learners(sentences[1::4], work, with_words=True)
    for clip, sentence, fold in zip(altered, sentences[1::4], folds[1::4], strict=True):
        if clip:
            made_up.append(
                (fold, marked(Heard.of(clip, heads[fold]), sentence.words, scores(sentence), _MADE_UP_WEIGHT))
            )
    for index, clip in enumerate(
        phone_frames.synthetic(_FOR_THE_SCORER, meetings, sentences, work, with_words=True)
    ):
        if clip:
            heard, given = Heard.of(clip, heads[index % _FOLDS]), synthetic_words(clip.details["given"])
            for words in filter(
                None, (given, with_a_word_swapped(given, rng), with_a_word_swapped(given, rng))
            ):
                accuracy = np.mean([word.scores[0] for word in words]) - 0.3
                made_up.append((index % _FOLDS, marked(heard, words, (accuracy, np.nan), _MADE_UP_WEIGHT)))
    return {index: one for index, one in real.items() if one}, [(fold, one) for fold, one in made_up if one]


def _validate(
    real: dict[int, Marked],
    sentences: Sequence[RatedSentence],
    folds: Indexes,
    scorers: Sequence[PhoneScorer],
) -> float:
    """Print the figures for held-out speakers, and give the score under which a word is misread."""
    scored = {index: scorers[folds[index]].score(one.evidence) for index, one in real.items()}
    phones = np.concatenate([np.c_[one.phones, real[index].phones] for index, one in scored.items()])
    words = np.array(
        [
            (score, np.median(word.scores))
            for index, one in scored.items()
            if len(one.words) == len(sentences[index].words)
            for score, word in zip(one.words, sentences[index].words, strict=True)
        ]
    )
    whole = np.array(
        [(one.sentences[:, 0].mean(), np.median(sentences[index].accuracy)) for index, one in scored.items()]
    )
    misread_below = round(float(np.quantile(words[words[:, 1] == 10, 0], _FALSE_ACCUSATIONS)), 2)
    figures = [np.corrcoef(pairs[~np.isnan(pairs[:, 1])].T)[0, 1] for pairs in (phones, words, whole)]
    figures += [misread_below, np.mean(words[words[:, 1] <= 3, 0] < misread_below)]
    header = ["r, phones", "r, words", "r, sentences", "Misread below", "Words of 3 or less flagged"]
    show("Held-out speakers", header, [[f"{figure:.3f}" for figure in figures]])
    return misread_below


if __name__ == "__main__":
    main()
