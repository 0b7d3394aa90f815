import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from fluentia.acoustic.whisper.encoder import log_mel
from fluentia.core.threads import one_blas_thread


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
