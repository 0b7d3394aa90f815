import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fluentia.acoustic.whisper.encoder import log_mel
from fluentia.core.threads import Batcher, one_blas_thread


def call_together(batcher, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return [future.exception() or future.result() for future in [pool.submit(batcher, i) for i in items]]


class Device:
    """Its first run lasts until every caller waits, so that the batches do not depend on timing."""

    def __init__(self, room, callers):
        self.batches, self._room, self._callers = [], room, callers
        self.batcher = Batcher(self.run, size=8, too_big=MemoryError, length=lambda item: item)

    def run(self, items):
        while not self.batches and len(items) + len(self.batcher._waiting) < self._callers:
            threading.Event().wait(0.01)
        self.batches.append(items)
        if len(items) > self._room:
            raise MemoryError
        return [-item for item in items]


def test_calls_meet_in_batches_of_like_lengths_and_get_their_own_results():
    device, items = Device(room=8, callers=8), [5, 3, 8, 1, 9, 2, 7, 4]
    assert call_together(device.batcher, items) == [-item for item in items]
    assert len(device.batches) <= 2
    assert all(batch == sorted(batch) for batch in device.batches)


def test_a_batch_that_does_not_fit_is_halved_and_stays_so():
    device = Device(room=2, callers=8)
    assert call_together(device.batcher, range(8)) == [-item for item in range(8)]
    assert device.batcher.size <= 2


def test_one_item_that_does_not_fit_fails_and_later_calls_are_answered():
    device = Device(room=0, callers=3)
    assert all(isinstance(result, MemoryError) for result in call_together(device.batcher, range(3)))
    device._room = 1
    assert device.batcher(4) == -4


def test_ctrl_c_leaves_it_usable():
    faults = [KeyboardInterrupt]

    def run(items):
        if faults:
            raise faults.pop()
        return items

    batcher = Batcher(run, size=8, too_big=MemoryError)
    with pytest.raises(KeyboardInterrupt):
        batcher(1)
    assert batcher(2) == 2


def test_blas_has_one_thread_in_the_block_and_its_own_afterwards():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with one_blas_thread(), threadpool_limits(2, user_api="blas"):
        before = counts()
        with one_blas_thread():
            assert counts() <= {1}
        assert counts() == before


def test_the_encoder_s_input_does_not_depend_on_the_threads():
    samples = np.random.default_rng(0).normal(0, 0.07, 50_000).astype(np.float32)
    mels = []
    for count in (1, 2):
        with threadpool_limits(count, user_api="blas"):
            mels.append(log_mel(samples, 80))
    assert np.array_equal(*mels)
