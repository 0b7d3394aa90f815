"""Commas, periods and question marks, from the words alone. Only `training` and what it uses need torch."""

from fluentia.text_models.punctuation.marks import MARKS
from fluentia.text_models.punctuation.options import PunctuatorOptions
from fluentia.text_models.punctuation.punctuator import Punctuator

__all__ = ["MARKS", "Punctuator", "PunctuatorOptions"]
