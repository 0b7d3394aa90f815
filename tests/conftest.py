import os
from pathlib import Path

import pytest

if "PYTEST_XDIST_WORKER" in os.environ:  # or each worker's torch takes every core, and they crawl
    os.environ.setdefault("OMP_NUM_THREADS", "1")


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
