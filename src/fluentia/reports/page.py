"""The parts of a self-contained HTML page. Every string passed in is shown as text."""

import base64
import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

_ROWS_AT_A_GLANCE = 10
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2733; background: #fff; max-width: 62rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { margin-bottom: .2rem }
h2 { margin: 2.2rem 0 .4rem; border-bottom: 1px solid #d8dee6 }
p { margin: .4rem 0; color: #445061 }
img { max-width: 100%; height: auto; vertical-align: top; margin-top: .5rem }
.scroll { overflow: auto; max-height: 32rem; margin: .8rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #e6eaf0 }
th { background: #f3f5f8; position: sticky; top: 0; vertical-align: bottom }
.text { text-align: left }
.tiles { display: flex; flex-wrap: wrap; gap: .7rem; margin: 1rem 0 }
.tiles div { flex: 1 1 7rem; background: #f3f5f8; border-radius: 6px; padding: .6rem .9rem }
.tiles b { display: block; font-size: 1.5rem }
.warnings { background: #fff6e0; border-left: 4px solid #d99000; padding: .6rem 1rem .6rem 2rem }
th button { all: unset; cursor: pointer; text-decoration: underline dotted }
th button:focus-visible { outline: 2px solid #2b6cb0 }
th[aria-sort=ascending] button::after { content: "\\a0▲" }
th[aria-sort=descending] button::after { content: "\\a0▼" }
.filter input { font: inherit; width: 9rem; margin: 0 .5rem }
@media print { .scroll { max-height: none } .filter { display: none } }
"""


@dataclass(frozen=True)
class Html:
    """Markup that is ready to show. Only the functions of this package make it."""

    markup: str
    sorts: bool = False  # it needs the script of sortable tables


def page(title: str, parts: Iterable[Html]) -> str:
    parts = list(parts)
    body = "\n".join(part.markup for part in parts)
    script = ""
    if any(part.sorts for part in parts):
        script = files("fluentia.reports").joinpath("sortable_table.js").read_text(encoding="utf-8")
    return document(title, Html(f"<body>\n<h1>{escape(title)}</h1>\n{body}"), _STYLE, script, data="img-src")


def document(title: str, body: Html, style: str, script: str, *, data: str | None = None) -> str:
    """A file that can load nothing, and runs only this style and script.

    `body` starts with its opening tag. `data` is the kind of source that may be a `data:` URL.
    """
    policy = ["default-src 'none'", *([f"{data} data:"] if data else [])]
    policy += [f"{kind}-src {_hashed(text)}" for kind, text in (("script", script), ("style", style)) if text]
    scripts = f'<script type="module">{script}</script>\n' if script else ""
    markup = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{"; ".join(policy)}">
<title>{escape(title)}</title>
<style>{style}</style>
</head>
{body.markup}
{scripts}</body>
</html>
"""
    return markup.encode(errors="backslashreplace").decode()  # a file's name need not be valid text


def _hashed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def heading(text: str) -> Html:
    return Html(f"<h2>{escape(text)}</h2>")


def paragraph(text: str) -> Html:
    return Html(f"<p>{escape(text)}</p>")


def tiles(figures: Iterable[tuple[str, str]]) -> Html:
    """Headline figures, as (value, label)."""
    boxes = "".join(f"<div><b>{escape(value)}</b>{escape(label)}</div>" for value, label in figures)
    return Html(f'<div class="tiles">{boxes}</div>')


def warning_box(warnings: Sequence[str]) -> Html:
    items = "".join(f"<li>{escape(warning)}</li>" for warning in warnings)
    return Html(f'<ul class="warnings">{items}</ul>' if warnings else "")


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: Sequence[int] = (0,)
) -> Html:
    """Columns are aligned as numbers, but for `text_columns`."""

    def row(cells: Sequence[str], tag: str) -> str:
        opening = [f'<{tag} class="text">' if at in text_columns else f"<{tag}>" for at in range(len(cells))]
        joined = "".join(f"{start}{escape(cell)}</{tag}>" for start, cell in zip(opening, cells, strict=True))
        return f"<tr>{joined}</tr>\n"

    body = "".join(row(cells, "td") for cells in rows)
    return Html(
        f'<div class="scroll"><table><thead>{row(header, "th")}</thead><tbody>{body}</tbody></table></div>'
    )


def sortable_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], *, text_columns: Sequence[int] = (0,)
) -> Html:
    """A `table` that, if it is long, sorts by any column and filters by the first."""
    plain = table(header, rows, text_columns=text_columns)
    if len(rows) <= _ROWS_AT_A_GLANCE:
        return plain
    controls = (
        '<p class="filter" hidden><label>Find by name<input type="search"></label>'
        "<output></output>. Click a heading to sort.</p>"
    )
    return Html(f'<div class="sortable">{controls}{plain.markup}</div>', sorts=True)


def number(value: float | None, spec: str = ".2f") -> str:
    """A number for display, or a dash where there is none."""
    return "-" if value is None or not math.isfinite(value) else format(value, spec)
