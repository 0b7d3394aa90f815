"""What one pass over a growing recording has worked out, for the next pass to use."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from numpy.typing import NDArray

Result = TypeVar("Result")


class Memo:
    """This one keeps nothing, for a recording that is heard once."""

    is_last = True  # else more is to come, and the pass is only there to fill the memo

    def key(self, kind: str, samples: NDArray[Any]) -> Hashable:
        """Stands for this kind of result on just these samples."""
        return None

    def get(self, key: Hashable) -> Any:
        """None for what is not known."""
        return None

    def put(self, key: Hashable, result: object) -> None:
        pass

    def recall(self, kind: str, samples: NDArray[Any], work: Callable[[], Result]) -> Result:
        key = self.key(kind, samples)
        result: Result | None = self.get(key)
        if result is None:
            self.put(key, result := work())
        return result


class KeepingMemo(Memo):
    """Each pass keeps only what it has used, so the memory grows with the recording and no faster."""

    def __init__(self, earlier: dict[Hashable, Any] | None = None, *, is_last: bool = False) -> None:
        self._earlier, self.is_last = earlier or {}, is_last
        self._kept: dict[Hashable, Any] = {}

    def key(self, kind: str, samples: NDArray[Any]) -> Hashable:
        return kind, hash(samples.tobytes())

    def get(self, key: Hashable) -> Any:
        if key not in self._kept and key in self._earlier:
            self._kept[key] = self._earlier[key]
        return self._kept.get(key)

    def put(self, key: Hashable, result: object) -> None:
        self._kept[key] = result

    def next_pass(self, *, is_last: bool = False) -> "KeepingMemo":
        return KeepingMemo(self._kept, is_last=is_last)


NO_MEMO = Memo()
