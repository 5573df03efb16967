"""NumPy's running sum, sort, histogram and matrix product. Prints one JSON object per line."""

import json
import time
from collections.abc import Callable

import numpy as np

LEN: int = 2**24
SIDE: int = 1024
RANDOM: np.random.Generator = np.random.default_rng(1)


def report(op: str, x: np.ndarray, shape: list[int], call: Callable[[], object], prepare: Callable[[], object]) -> None:
    """The best of at least five calls, which together last at least 0.3 s."""
    times: list[float] = []
    began = time.perf_counter()
    while len(times) < 5 or time.perf_counter() - began < 0.3:
        prepare()
        start = time.perf_counter()
        call()
        times.append(1e6 * (time.perf_counter() - start))
    dtype = f"{x.dtype.kind}{8 * x.itemsize}"
    print(json.dumps({"peer": "NumPy", "op": op, "dtype": dtype, "shape": shape, "microseconds": min(times)}))


def nothing() -> None:
    pass


def sort(x: np.ndarray) -> None:
    """By the default method, which is NumPy's fastest, and is not stable."""
    y = x.copy()
    report("sort", x, [LEN], y.sort, lambda: np.copyto(y, x))


def floats(dtype: type) -> None:
    x, y = RANDOM.random(LEN, dtype), np.ones(LEN, dtype)
    report("cumsum", x, [LEN], lambda: np.cumsum(x, out=y), nothing)
    sort(x)
    report("histogram", x, [LEN, 256], lambda: np.histogram(x, 256, (0, 1)), nothing)
    a, b, c = RANDOM.random((3, SIDE, SIDE), dtype)
    report("matmul", a, [SIDE] * 3, lambda: np.matmul(a, b, out=c), nothing)


floats(np.float32)
floats(np.float64)
sort(RANDOM.integers(2**32, size=LEN, dtype=np.uint32))
