from fluentia.training.warning_log import warn


def test_a_warning_is_kept_once_and_cannot_steer_the_terminal(caplog):
    kept = []
    warn(kept, "left out \x1b[2Janna", "left out \x1b[2Janna")
    assert kept == ["left out \x1b[2Janna"]
    assert len(caplog.messages) == 1
    assert "anna" in caplog.messages[0]
    assert "\x1b" not in caplog.messages[0]
