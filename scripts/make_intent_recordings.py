"""Synthesise the learner's answers in examples/dialogue. It needs the packages of make_recordings.py."""

from huggingface_hub import hf_hub_download
from make_recordings import ROOT, VOICE_FILE, VOICE_REPOSITORY, PiperVoice, join, say, write_opus

# None of these is among the exercise's training examples.
ANSWERS = {
    "1-booking": "Hello, can we book a table for four at seven o'clock?",
    "2-off-topic": "My brother plays tennis every weekend.",
    "3-order": "I would like the chicken soup, please.",
    "4-bill": "I will pay the bill by card.",
}

if __name__ == "__main__":
    voice = PiperVoice.load(*(hf_hub_download(VOICE_REPOSITORY, VOICE_FILE + end) for end in ("", ".json")))
    for name, text in ANSWERS.items():
        write_opus(ROOT / "examples" / "dialogue" / f"{name}.opus", join([say(voice, text)], gaps_s=[]))
