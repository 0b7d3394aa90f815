"""Extractors: the named, versioned steps from samples to what a model looks at.

A model folder lists the ones that it was trained on. So never change what a released one gives: add the next
version beside it. docs/contributing.md shows how.
"""

from fluentia.scoring.extractors import language, loops, phones, speech, timeline, whisper  # noqa: F401 (importing lists them)
from fluentia.scoring.extractors.definition import EXTRACTORS as EXTRACTORS
from fluentia.scoring.extractors.definition import FrontEndSettings as FrontEndSettings
from fluentia.scoring.extractors.definition import Task as Task
from fluentia.scoring.extractors.definition import extractor as extractor

# They judge whether it is an attempt, and give the network nothing. So training leaves them out.
CHECK_EXTRACTORS = ("foreign_odds", "language_check", "sounds", "sound_novelty")
