"""Retake docs/images/class-report.png, of a made-up class. Needs the `dev` extra, and chromium on PATH.

python -m scripts.screenshot_class
"""

import argparse
import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

from fluentia.apps.reporting import report_class
from scripts.common import CHECKOUT
from tests.chromium import chromium, watched_page

PICTURE = CHECKOUT / "docs" / "images" / "class-report.png"
COLOURS = 64
WIDTH = 1040


def main() -> None:
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    sys.path.append(str(CHECKOUT / "tests"))
    from made_up_class import two_terms, written

    window = {"viewport": {"width": WIDTH, "height": 600}}
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        watched_page(browser, **window) as page,
    ):
        report = Path(folder, "class.html")
        report_class(written(Path(folder, "marks.csv"), two_terms()), report, title="A made-up class")
        page.goto(report.as_uri())
        bottom = page.locator(".spread").bounding_box()["y"]
        shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom})
    picture = Image.open(io.BytesIO(shot)).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        PICTURE, optimize=True
    )


if __name__ == "__main__":
    main()
