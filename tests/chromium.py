"""A real Chromium that stays off the network, with a file for a microphone."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--deny-permission-prompts",
    "--use-fake-device-for-media-stream",
)
_PATIENCE_MS = 180_000  # only so that a broken test ends
PHONE = {"viewport": {"width": 360, "height": 720}, "is_mobile": True, "has_touch": True}


@contextmanager
def chromium(microphone_wav=None):
    """The microphone plays the WAV file once each time that it is opened, and is then silent."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium on PATH")
    sound = [f"--use-file-for-fake-audio-capture={microphone_wav}%noloop"] if microphone_wav else []
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*_FLAGS, *sound])


@contextmanager
def watched_page(browser, **options):
    """A page that fails its test on a script error, an alert, or anything that its policy had to block."""
    faults = []

    def on_console(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def on_dialog(dialog):
        if dialog.type != "beforeunload":
            faults.append(dialog.message)
        dialog.dismiss()

    with browser.new_context(**options) as context:
        context.set_default_timeout(_PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", on_console)
        page.on("dialog", on_dialog)
        yield page
    assert not faults, faults


def spot_played(page, action):
    """Where in the recording the sound starts after `action()`, in seconds."""
    audio = page.locator("audio")
    started = audio.evaluate_handle("audio => [new Promise(resolve => audio.onseeked = resolve)]")
    action()
    started.evaluate("([seeked]) => seeked.then(() => null)")
    return audio.evaluate(
        """async audio => {
            while (!audio.played.length) await new Promise(requestAnimationFrame);
            return audio.played.start(0);
        }"""
    )


def overflows_sideways(page):
    """A phone widens its layout to fit, so the measure is the screen's width."""
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]


def is_dark(place):
    """Whether its text is light, and so its background must be dark."""
    red, green, blue = map(int, re.findall(r"\d+", place.evaluate("place => getComputedStyle(place).color")))
    return min(red, green, blue) > 160
