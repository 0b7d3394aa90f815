"""Whose speech is whose."""

from fluentia.acoustic.voices.finder import VoiceFinder, Voices

__all__ = ["VoiceFinder", "Voices"]
