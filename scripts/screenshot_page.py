"""Retake docs/images/practice-page.png. Needs the `dev` extra, and chromium on PATH.

python -m scripts.screenshot_page
"""

import argparse
import io

from PIL import Image

from scripts.common import CHECKOUT
from tests.chromium import chromium, watched_page
from tests.servers import running_server

PICTURE = CHECKOUT / "docs" / "images" / "practice-page.png"
COLOURS = 256  # a palette makes the file a third of the size


def main() -> None:
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    window = {"viewport": {"width": 1040, "height": 600}, "device_scale_factor": 1.5}
    with running_server() as server, chromium() as browser, watched_page(browser, **window) as page:
        page.goto(server.url)
        page.locator("input[type=file]").set_input_files(CHECKOUT / "examples" / "answer.wav")
        page.locator(".score").wait_for()
        page.evaluate("scrollTo(0, 0)")
        feedback = page.locator(".feedback").bounding_box()
        above_the_rest = {"x": 0, "y": 0, "width": 1040, "height": feedback["y"] + feedback["height"] + 15}
        shot = page.screenshot(full_page=True, clip=above_the_rest)
    picture = Image.open(io.BytesIO(shot)).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        PICTURE, optimize=True
    )


if __name__ == "__main__":
    main()
