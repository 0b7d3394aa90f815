"""Whose speech is whose."""

from fluentia.acoustic.voices.finder import VoiceFinder as VoiceFinder
from fluentia.acoustic.voices.finder import Voices as Voices
