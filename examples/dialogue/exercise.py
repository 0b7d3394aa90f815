"""A restaurant dialogue that moves on only when the learner gets the message across.

python examples/dialogue/exercise.py MODEL_DIR RECORDING...
"""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from fluentia import Scorer
from fluentia.core.files import StrPath
from fluentia.text_models.intents import spoken_form


class Turn(NamedTuple):
    question: str
    intent: str
    slot: str  # that the answer must fill
    reply: str


TURNS = (
    Turn("Good evening. How can I help you?", "book_table", "party_size", "A table for {}, certainly."),
    Turn("What would you like to eat?", "order_food", "dish", "One {}, coming up."),
    Turn("How would you like to pay?", "ask_for_bill", "payment", "By {}. Thank you!"),
)


def run(model: StrPath, recordings: Iterable[StrPath]) -> bool:
    """Whether the recordings take the learner through every turn."""
    scorer, turns = Scorer(intents=model), list(TURNS)
    for recording in recordings:
        turn = turns[0]
        answer = scorer.score(recording)
        fluency = answer.reason if answer.score is None else f"fluency {answer.score:.1f}"
        print(f"Waiter:  {turn.question}\nLearner: {answer.transcript} ({fluency})")
        # The recogniser may write "4" or "four".
        slots = {slot.name: spoken_form(slot.value) for slot in answer.slots}
        if answer.intent != turn.intent or turn.slot not in slots:
            print("Waiter:  Sorry, I did not understand.")
            continue
        print(f"Waiter:  {turn.reply.format(slots[turn.slot])}")
        turns.pop(0)
        if not turns:
            return True
    return False


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(0 if run(sys.argv[1], sys.argv[2:]) else 1)
