"""Builds HTML in which every string is text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TypeAlias

from fluentia.reports.page import Html

Child: TypeAlias = "Html | str | Iterable[Child] | None"


def tag(name: str, /, *children: Child, **attributes: object) -> Html:
    """`class_` gives class, and `data_value` data-value. What is None is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    closing = "" if name == "input" else f"{_markup(children)}</{name}>"
    return Html(f"<{name}{written}>{closing}")


def table(header: Sequence[Html], rows: Iterable[Html], *, name: str, label: str) -> Html:
    """It scrolls by itself where the screen is too narrow, by the keyboard too."""
    grid = tag("table", tag("thead", tag("tr", header)), tag("tbody", rows), class_=name)
    return tag("div", grid, class_="scroll", tabindex=0, role="region", aria_label=label)


def _markup(child: Child) -> str:
    if isinstance(child, Html):
        return child.markup
    if isinstance(child, str):
        return escape(child, quote=False)
    return "".join(map(_markup, child or ()))
