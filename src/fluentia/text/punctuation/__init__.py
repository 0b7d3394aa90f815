"""Commas, periods and question marks, from the words alone. Only `training` and what it uses need torch."""

from fluentia.text.punctuation.marks import MARKS
from fluentia.text.punctuation.options import PunctuatorOptions
from fluentia.text.punctuation.punctuator import Punctuator

__all__ = ["MARKS", "Punctuator", "PunctuatorOptions"]
