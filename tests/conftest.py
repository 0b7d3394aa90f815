from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the development data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def scorer():
    from fluentia import Scorer

    return Scorer()


@pytest.fixture(scope="session")
def fast_scorer():
    from fluentia import Scorer

    return Scorer(fast=True)
