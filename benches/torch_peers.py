"""The heat step under torch.compile, and sums along an axis, each checked and then timed.

Prints one JSON object per line.
"""

import json
import statistics
from collections.abc import Callable

import torch

R: float = 0.2
SIDE: int = 8192
STEPS: int = 240


def step(plate: torch.Tensor) -> torch.Tensor:
    """One step with fixed edges, as a single expression so that it compiles to one kernel."""
    padded = torch.nn.functional.pad(plate, (1, 1, 1, 1))
    around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    index = torch.arange(SIDE, device=plate.device)
    inner = (index > 0) & (index < SIDE - 1)
    return torch.where(inner[:, None] & inner[None, :], plate + R * (around - 4 * plate), plate)


def microseconds(call: Callable[[], object], calls: int) -> float:
    times: list[float] = []
    for _ in range(9):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(calls):
            call()
        end.record()
        end.synchronize()
        times.append(1e3 * start.elapsed_time(end) / calls)
    return statistics.median(times)


def report(peer: str, op: str, array: torch.Tensor, time: float) -> None:
    dtype = f"f{8 * array.element_size()}"
    print(json.dumps({"peer": peer, "op": op, "dtype": dtype, "shape": list(array.shape), "microseconds": time}))


def heat(dtype: torch.dtype) -> None:
    plate = torch.rand(SIDE, SIDE, dtype=dtype, device="cuda")
    compiled = torch.compile(step, dynamic=False)
    torch.testing.assert_close(compiled(plate), step(plate))

    def advance() -> None:
        nonlocal plate
        plate = compiled(plate)

    report("torch.compile", "heat", plate, microseconds(advance, STEPS))


def sum_along(rows: int, axis: int) -> None:
    x = torch.rand(rows, 2**28 // rows, device="cuda")
    y = x.sum(axis)
    torch.testing.assert_close(y.double(), x.double().sum(axis), rtol=1e-4, atol=0)
    report("PyTorch", f"sum_axis{axis}", x, microseconds(lambda: torch.sum(x, axis, out=y), 12))


for float_type in [torch.float32, torch.float64]:
    heat(float_type)
for row_count in [16, 2**14, 2**23]:
    for summed_axis in [0, 1]:
        sum_along(row_count, summed_axis)
