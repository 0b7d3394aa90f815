"""What a learner does on the page."""

from recordings import EXAMPLE


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def recorded_for(page, seconds):
    """Wait until the take holds that much sound, however slow the machine is."""
    timer = page.get_by_role("timer").element_handle()
    page.wait_for_function("([timer, clock]) => timer.textContent >= clock", arg=[timer, f"0:{seconds:02}"])


def record(page, seconds):
    button(page, "Record").click()
    recorded_for(page, seconds)
    button(page, "Stop").click()


def choose_file(page, file=EXAMPLE):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a file").click()
    chooser.value.set_files(file)


def show_result(page, result):
    """Score a file against a service that answers with `result`."""
    page.route("**/v1/score", lambda route: route.fulfill(json=result), times=1)
    announced = page.evaluate_handle("[new Promise(resolve => addEventListener('fluentia-result', resolve))]")
    choose_file(page)
    announced.evaluate("([event]) => event.then(() => null)")


def heard(page):
    page.locator(".score").wait_for()
    return " ".join(page.locator(".piece.word").all_text_contents())
