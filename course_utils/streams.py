"""NumPy's `RandomState` stream, bit for bit, with a `choice` that is cheap for one draw."""

from typing import Any

import numpy as np

# _MASKS[n] has just enough low bits set to hold an index below n.
_MASKS = {n: (1 << (n - 1).bit_length()) - 1 for n in range(2, 1025)}
_SEQUENCES = (list, tuple, range)


class RandomStream(np.random.RandomState):
    """Use it as you would `np.random.RandomState(seed)`: every method gives the same numbers.

    NumPy's `choice` spends several microseconds on checking its arguments, longer than a TD update
    takes. To pick one of n items it then masks the generator's next 32-bit word, and tries again
    while the result is n or more. This class does only that last part.
    """

    __slots__ = ("_next_word",)

    def __init__(self, seed: Any = None) -> None:
        super().__init__(seed)
        self._next_word: Any = self._bit_generator.random_raw

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        if size is None and p is None and replace:
            items = range(a) if type(a) is int else a
            if type(items) in _SEQUENCES and (n := len(items)) in _MASKS:
                while (index := self._next_word() & _MASKS[n]) >= n:
                    pass
                return items[index]
        return super().choice(a, size, replace, p)
