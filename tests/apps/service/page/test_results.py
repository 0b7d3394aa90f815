"""What the practice page shows for a file, and for each kind of answer from the service."""

import base64
import io
from urllib.parse import urlencode

import numpy as np
import pytest
import soundfile
from apps.service.page.learner import button, choose_file, heard, show_result
from chromium import PHONE, overflows_sideways, spot_played, watched_page
from made_up_results import MARKUP, fast_result, pronounced_result, scored_result, word
from playwright.sync_api import expect
from recordings import EXAMPLE, RATE


def upload_of(content, name="take.wav"):
    return {"name": name, "mimeType": "audio/wav", "buffer": content}


def test_a_dropped_file_shows_the_services_result_and_a_click_plays_its_spot(page):
    page.goto("/")
    dropped = page.evaluate_handle(
        """bytes => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(atob(bytes), c => c.charCodeAt(0))], 'answer.wav'));
            return transfer;
        }""",
        base64.b64encode(EXAMPLE.read_bytes()).decode(),
    )
    with page.expect_response("**/v1/score") as response:
        page.locator(".controls").dispatch_event("drop", {"dataTransfer": dropped})
    result = response.value.json()

    assert heard(page) == result["transcript"]
    expect(page.locator(".headline")).to_contain_text(f"{result['score']:.1f} out of 10Fluent")
    expect(page.locator(".likely")).to_contain_text("{:.1f} to {:.1f}".format(*result["interval"]))
    expect(page.locator(".feedback")).to_contain_text(result["feedback"][0]["message"])
    spoken, silent = (page.locator(f"{piece} path").first for piece in (".word", ".piece[aria-label^=Pause]"))
    height = "path => path.getBBox().height"
    assert spoken.evaluate(height) > 3 * silent.evaluate(height)
    cooked = next(word for word in result["words"] if word["text"] == "cooked")
    assert spot_played(page, button(page, "cooked").click) == pytest.approx(cooked["start_s"], abs=0.01)


def test_the_timeline_is_one_tab_stop_with_named_pieces(page):
    page.goto("/")
    show_result(page, scored_result())
    for key in ("Tab", "Tab", "Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(button(page, "Pause inside a clause, 0.9 s")).to_be_focused()
    assert spot_played(page, lambda: page.keyboard.press("Enter")) == pytest.approx(0.7, abs=0.01)
    page.keyboard.press("Escape")
    expect(button(page, "Play")).to_be_visible()
    for key in ("End", "ArrowLeft"):
        page.keyboard.press(key)
    expect(button(page, "uh, a filler")).to_be_focused()
    page.keyboard.press("Tab")
    expect(button(page, "Hear 0:01.5")).to_be_focused()
    expect(button(page, "Pause between clauses, 1.0 s")).to_be_visible()


def test_a_word_of_the_prompt_plays_and_shows_its_sounds(page):
    page.goto("/")
    show_result(page, pronounced_result())
    very = button(page, "very (correct, with an accent)")
    assert spot_played(page, very.click) == pytest.approx(4.25, abs=0.01)
    expect(page.locator(".sounds li").first).to_have_text("/v/ as in van closer to /b/ as in big")
    expect(button(page, "Speech at 0:01.9, in a false start")).to_be_visible()


def test_another_scale_and_a_warning_that_comes_before_the_score(page):
    page.goto("/")
    show_result(page, scored_result(scale=[1, 6], score=3.5, interval=[2, 4.5], warnings=["Heavy noise."]))
    text = page.locator(".score").text_content()
    assert text.index("Heavy noise.") < text.index("3.5 on a scale of 1 to 6") < text.index("2.0 to 4.5")
    track, band = (page.locator(f".score {part}").bounding_box() for part in (".gauge", ".band"))
    assert (band["x"] - track["x"]) / track["width"] == pytest.approx(0.2, abs=0.01)
    assert band["width"] / track["width"] == pytest.approx(0.5, abs=0.01)

    show_result(page, fast_result(scale=[0, 100], score=64.2, interval=[53.1, 74.8]))
    expect(page.locator(".score")).to_contain_text("64 out of 100")
    expect(page.locator(".change")).to_contain_text("another model")


def test_attempts_claim_only_real_changes_and_outlast_a_reload(page):
    page.goto("/")
    for score, change in (
        (4.0, None),
        (4.5, "About the same as attempt 1."),
        (7.0, "2.5 higher than attempt 2."),
    ):
        show_result(page, scored_result(score=score, interval=[score - 1, score + 1]))
        expect(page.locator(".change")).to_have_text([change] if change else [])
    button(page, "Show attempt 1").click()
    expect(page.locator(".number")).to_have_text("4.0")

    page.reload()
    expect(page.locator(".attempts li")).to_contain_text(["7.0 out of 10, likely 6.0 to 8.0", "4.5", "4.0"])
    button(page, "Clear attempts").click()
    page.reload()
    button(page, "Record").wait_for()
    expect(page.locator(".attempts li")).to_have_count(0)


def test_the_services_own_refusals_are_explained(page):
    silence = io.BytesIO()
    soundfile.write(silence, np.zeros(RATE), RATE, format="WAV")
    page.goto("/")
    choose_file(page, upload_of(silence.getvalue()))
    expect(page.locator(".no-score")).to_contain_text("say a full sentence")
    expect(page.locator(".number, .attempts li")).to_have_count(0)
    choose_file(page, upload_of(b"Dear teacher, my dog ate it.", name=MARKUP))
    expect(page.locator(".unscored").first).to_contain_text("This is a text file")
    expect(page.locator(".unscored").first).to_contain_text(MARKUP)
    choose_file(page, upload_of(bytes(2_500_000)))
    expect(page.locator(".unscored").first).to_contain_text("the limit is 2 MB")


def test_a_busy_or_broken_service_is_explained_and_hides_the_last_score(page):
    page.goto("/")
    show_result(page, scored_result())
    answers = iter(
        [
            {"status": 503, "headers": {"Retry-After": "7"}, "json": {"reason": "the queue is full"}},
            {"status": 502, "body": "<h1>Bad Gateway</h1>"},
        ]
    )
    page.route("**/v1/score", lambda route: route.fulfill(**next(answers)))
    choose_file(page)
    expect(page.locator(".unscored")).to_contain_text("The service is busyTry again in 7 seconds.")
    expect(page.locator(".score")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.locator(".unscored")).to_contain_text("status 502")


def test_a_link_sets_the_task_and_its_text_stays_text_on_a_phone(browser, page_server):
    prompt = f"{MARKUP} {'Donaudampfschifffahrt' * 5}"
    with watched_page(browser, **PHONE) as page:
        page.goto(f"{page_server.url}/#{urlencode({'prompt': prompt, 'language': 'cy'})}")
        expect(page.get_by_label("Text to read aloud")).to_have_value(prompt)
        sent = page.evaluate_handle(
            """() => {
                const sent = {}, send = fetch;
                window.fetch = (url, options) => {
                    Object.assign(sent, Object.fromEntries(options.body));
                    return send(url, options);
                };
                return sent;
            }"""
        )
        show_result(page, scored_result(words=[word(prompt, 0.5, 1.5)], warnings=[prompt]))
        assert sent.evaluate("({text, language}) => [text, language]") == [prompt, "cy"]
        assert heard(page) == prompt
        expect(page.locator(".task")).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)
        assert not overflows_sideways(page)
