import pytest
import soundfile
from chromium import chromium, watched_page
from recordings import RATE, speech
from servers import threaded_server


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Not for the whole session: Playwright holds this thread's event loop while it runs."""
    microphone = tmp_path_factory.mktemp("microphone") / "sentence.wav"
    soundfile.write(microphone, speech("sentence"), RATE)
    with chromium(microphone) as browser:
        yield browser


@pytest.fixture(scope="module")
def page_server(scorer):
    with threaded_server(scorer, workers=1, max_mb=2) as client:
        yield client


@pytest.fixture
def page(browser, page_server):
    """A blank tab that may use the microphone. `page.goto("/")` opens the practice page."""
    with watched_page(browser, base_url=page_server.url, permissions=["microphone"]) as page:
        yield page
