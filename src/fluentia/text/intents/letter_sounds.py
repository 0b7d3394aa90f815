"""A pronunciation from spelling alone, for the names and new words that CMUdict lacks."""

import re

_CONSONANT = "[b-df-hj-np-tv-z]"
_LONG = f"(?={_CONSONANT}(?:e[sd]?|ing)$)"  # as in "make", "times" and "voting"

# At each place in the word, the first pattern to match gives the sounds.
_RULES = {
    "tion": "SH AH N", "sion": "ZH AH N", "ture": "CH ER", "ous$": "AH S", "eigh": "EY", "igh": "AY",
    "tch": "CH", "sch": "SH", "chr": "K R", "ch": "CH", "sh": "SH", "ph": "F", "th": "TH", "wh": "W",
    "^kn": "N", "^wr": "R", "^ps": "S", "mb$": "M", "^gh": "G", "gh": "", "ck": "K", "dg": "JH",
    "ng": "NG", "n(?=k)": "NG", "qu": "K W", "c(?=[eiy])": "S", "g(?=[eiy])": "JH",
    "ee|ea|ie|ey$": "IY", "oo|ew|ue$": "UW", "ai|ay|ei|ey": "EY", "oa|ow$": "OW", "ou|ow": "AW",
    "oi|oy": "OY", "au|aw": "AO", "ar(?![aeiouyr])": "AA R", "or": "AO R", "[eiu]r(?![aeiouyr])": "ER",
    f"a{_LONG}": "EY", f"e{_LONG}": "IY", f"[iy]{_LONG}": "AY", f"o{_LONG}": "OW", f"u{_LONG}": "UW",
    f"(?<={_CONSONANT})le$": "AH L", "(?<=[td])ed$": "IH D", "(?<=..)ed$": "D", "(?<=[sxzhcg])es$": "IH Z",
    "(?<=...)e(?=s?$)": "", "(?<=[bdeglmnrvwy])s$": "Z", "(?<=.)a$": "AH", "o$": "OW", "[eiy]$": "IY",
    "i(?=[aou])": "IY", "y(?=[aeiou])": "Y", "(?<=[aeiou])h(?![aeiouy])": "",
    "a": "AE", "e": "EH", "[iy]": "IH", "o": "AA", "u": "AH", "[ckq]+": "K", "h": "HH", "j": "JH", "x": "K S",
    **{f"{letter}+": letter.upper() for letter in "bdfglmnprstvwz"},
}  # fmt: skip
_SOUNDS = [sounds.split() for sounds in _RULES.values()]
_ANY_RULE = re.compile("|".join(f"({pattern})" for pattern in _RULES))


def sound_out(word: str) -> list[str]:
    """ARPAbet phonemes for a word's letters from a to z. Other characters are silent."""
    return [sound for found in _ANY_RULE.finditer(word) for sound in _SOUNDS[(found.lastindex or 0) - 1]]
