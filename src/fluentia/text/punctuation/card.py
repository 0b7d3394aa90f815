"""The README of a punctuator's folder."""

from collections.abc import Mapping
from typing import Any

from fluentia.text.punctuation.metrics import Accuracy, accuracy_table


def punctuator_card(name: str, facts: Mapping[str, Any], validation: dict[str, Accuracy], about: str) -> str:
    rounds = ", ".join(f"{f1:.1f}" for f1 in facts["f1_by_round"])
    self_training = f"round {facts['best_round']} was kept; F1 from round 0 on: {rounds}"
    card = f"""# {name}

A Fluentia punctuator. From the words alone, it tags each with no mark, a comma, a period or a question mark.
Use it with `fluentia punctuate --model`.

| Trained on | |
|---|---|
| Encoder | {facts["encoder"]} |
| Punctuated words | {facts["labelled_words"]:,} |
| Unpunctuated words | {facts["unlabelled_words"]:,} |
| Self-training | {self_training if len(facts["f1_by_round"]) > 1 else "none"} |
| Hardware | {facts["hardware"]} |

## On validation text

The saved int8 model, on {facts["validation_words"]:,} words. They also chose the checkpoint and the threshold
for a mark, so check the model on other text with `fluentia punctuate --evaluate`.

{accuracy_table(validation)}

{about}"""
    return card.rstrip() + "\n"
