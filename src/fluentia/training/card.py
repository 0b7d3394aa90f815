"""The README.md of a model folder."""

from collections.abc import Iterator

from fluentia.raters.levels import describe_scale
from fluentia.scoring.heads import Additive
from fluentia.scoring.model import Model
from fluentia.wording import counted


def model_card(model: Model, about: str = "") -> str:
    return "\n".join(_lines(model, about))


def _lines(model: Model, about: str) -> Iterator[str]:
    facts = model.training
    scale = describe_scale(model.scale, facts.get("levels", ()))
    if isinstance(model.head, Additive):
        kind = "a sum of one curve for each of these features"
    else:
        layers = ", ".join(map(str, model.front_end.layers))
        kind = f"an ensemble of feed-forward networks on encoder layers {layers} and these features"
    yield f"# {_plain(model.name)}\n"
    yield f"A Fluentia model that scores spoken fluency from {scale}. It is {kind}:"
    yield ", ".join(f"`{name}`" for name in model.features.order) + ".\n"
    yield "| Trained on | |\n|---|---|"
    yield f"| Language | {model.front_end.language} |"
    yield f"| Recogniser | {_plain(model.front_end.asr)} |"
    yield f"| Recordings | {facts['recordings']:,}, with {facts['speech_hours']:.2f} hours of speech |"
    yield f"| Speakers | {facts['speakers'] if model.speaker_hashes else 'not known'} |"
    yield f"| Targets | `{facts['consensus']}`, from {counted(facts['raters'], 'rater')} |"
    yield f"| Altered copies | {facts['altered_copies']:,} |"
    if facts["unrated"]:
        yield f"| Unrated recordings, for self-training | {facts['unrated']:,} |"
    yield f"| Started from | {_plain(facts['start'] or 'scratch')} |"
    yield f"| Left out | {counted(facts['excluded'], 'recording')} |\n"
    yield "## On held-out speakers\n"
    yield f"Cross-validation over {facts['folds']} folds of the training speakers. That fold also decides"
    yield "when training stops, so check the model on other speakers with `fluentia evaluate`.\n"
    if known := facts["speakers_known_to_the_start"]:
        yield f"The starting model knew {counted(known, 'speaker')} of the same name."
        yield "If they are the same people, these figures read too high.\n"
    yield "| Figure | |\n|---|---|"
    for name, value in facts["validation"].items():
        yield f"| {name} | {'undefined' if value is None else f'{value:.3f}'} |"
    yield "\n## Limits\n"
    yield "The score and its interval hold for speakers, tasks and raters like those it was trained on."
    yield "It judges how fluently something is said, not whether it is right, relevant or well pronounced.\n"
    if facts.get("levels"):
        yield "Its levels are those that its raters gave, as far as fluency shows them: not a certificate.\n"
    if about:
        yield about.strip() + "\n"


def _plain(text: str) -> str:
    """Users' text stays text in Markdown."""
    return "".join(f"\\{mark}" if mark in "\\`*_[]<>|#&" else mark for mark in " ".join(text.split()))
