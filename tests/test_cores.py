from threadpoolctl import threadpool_info, threadpool_limits

from fluentia.cores import one_blas_thread


def test_blas_has_one_thread_in_the_block_and_its_own_afterwards():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with one_blas_thread(), threadpool_limits(2, user_api="blas"):
        before = counts()
        with one_blas_thread():
            assert counts() <= {1}
        assert counts() == before
