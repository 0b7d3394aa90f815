"""What the reports and the practice page share in showing a word's sounds."""

import json
from functools import cache

from fluentia.data.results import CLEAR_WORD, WRONG_PHONE
from fluentia.text.ipa import SOUNDS

CLEAR_PHONE = 1.5  # of 2; a phone that scores less is accented


@cache
def sounds_script() -> str:
    """The page's module sounds.js, so that the page needs no copy of the table or the thresholds."""
    constants = {
        "SOUNDS": {phone: [sound._asdict() for sound in sounds] for phone, sounds in SOUNDS.items()},
        "CLEAR_WORD": CLEAR_WORD,
        "CLEAR_PHONE": CLEAR_PHONE,
        "WRONG_PHONE": WRONG_PHONE,
    }
    return "".join(f"export const {name} = {json.dumps(value)};\n" for name, value in constants.items())
