"""The measures of the intent benchmark."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from statistics import mean

import torch

from fluentia.text.lexicon import UNKNOWN
from fluentia.text_models.intents import Example, Understanding, spoken_form
from fluentia.text_models.intents.labels import Labels, join_neighbours
from fluentia.text_models.intents.network import BATCH_SIZE, IntentNetwork
from fluentia.text_models.intents.vocabulary import pattern_ids
from fluentia.text_models.intents.words import find_words, words_of


@torch.no_grad()
def understand_all(network: IntentNetwork, texts: Sequence[str]) -> list[Understanding]:
    """The network's own answers for short texts, in batches and with no export."""
    words = [find_words(text) for text in texts]
    outputs = []
    for at in range(0, len(texts), BATCH_SIZE):
        sentences = [words_of(text) for text in texts[at : at + BATCH_SIZE]]
        tokens, phonemes, present, starts_word = next(network.batches_of(sentences))
        patterns = torch.from_numpy(pattern_ids(sentences)).to(tokens.device)
        similarities, tag_scores = (
            part.cpu().numpy() for part in network(tokens, phonemes, present, patterns)
        )
        of_words = [
            scores[starts] for scores, starts in zip(tag_scores, starts_word.cpu().numpy(), strict=True)
        ]
        outputs += zip(similarities, of_words, strict=True)
    return [
        network.labels.interpret(text, its_words, *output)
        for text, its_words, output in zip(texts, words, outputs, strict=True)
    ]


def as_predicted(labels: Labels, texts: Sequence[str], found: Sequence[Understanding]) -> list[Understanding]:
    """With the slots that `IntentModel.predict` makes of the network's."""
    return [
        replace(one, slots=labels.respelt(join_neighbours(one.slots, text)))
        for text, one in zip(texts, found, strict=True)
    ]


def accuracy(examples: Sequence[Example], found: Sequence[Understanding]) -> float:
    """In percent. A none is an error."""
    return 100 * mean(one.intent == example.intent for example, one in zip(examples, found, strict=True))


def refused(found: Sequence[Understanding]) -> float:
    return 100 * mean(one.intent is None for one in found)


def semantic_error_rate(examples: Sequence[Example], found: Sequence[Understanding]) -> float:
    """Substituted, deleted and inserted slots, in percent of the true ones. The intent counts as a slot."""
    errors = total = 0
    for example, one in zip(examples, found, strict=True):
        true = Counter((phrase.slot, " ".join(phrase.words)) for phrase in example.phrases if phrase.slot)
        given = Counter((slot.name, spoken_form(slot.value)) for slot in one.slots)
        missed, extra = (
            Counter(name for name, _ in left.elements()) for left in (true - given, given - true)
        )
        # A missed and an extra value of the same slot are one substitution.
        errors += (missed | extra).total() + (one.intent != example.intent)
        total += true.total() + 1
    return 100 * errors / total


def commonest_confusions(said: Sequence[str], heard: Sequence[str], count: int = 20) -> list[tuple[str, str]]:
    """Pairs of a word and the one word that was heard in its place."""
    confusions: Counter[tuple[str, str]] = Counter()
    for true, recognised in zip(map(words_of, said), map(words_of, heard), strict=True):
        for kind, start, stop, heard_start, heard_stop in SequenceMatcher(
            None, true, recognised
        ).get_opcodes():
            if kind == "replace" and stop - start == heard_stop - heard_start:
                confusions.update(zip(true[start:stop], recognised[heard_start:heard_stop], strict=True))
    return [pair for pair, _ in confusions.most_common() if UNKNOWN not in pair][:count]


@torch.no_grad()
def mean_reciprocal_rank(
    network: IntentNetwork, confusions: Sequence[tuple[str, str]], words: set[str]
) -> float:
    """Of the right word among `words`, by the cosine of its input embedding with the heard word's."""
    candidates = sorted(words.union(*confusions))
    vectors = []
    for tokens, phonemes, present, _ in network.batches_of([[word] for word in candidates]):
        embedded = network.encoder.embed(tokens, phonemes, network.phoneme_weight)
        is_piece = present[:, 2:]  # shifted by one, which leaves out both the start and the end token
        vectors.append((embedded[:, 1:-1] * is_piece[..., None]).sum(1))
    directions = torch.nn.functional.normalize(torch.cat(vectors), dim=-1)
    reciprocals = []
    for said, heard in confusions:
        similarities = directions @ directions[candidates.index(heard)]
        similarities[candidates.index(heard)] = -1
        reciprocals.append(1 / int((similarities >= similarities[candidates.index(said)]).sum()))
    return mean(reciprocals)
