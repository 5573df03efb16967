"""The heat step under torch.compile, checked and then timed. Prints one JSON object per line."""

import json
import statistics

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


def microseconds(dtype: torch.dtype) -> float:
    plate = torch.rand(SIDE, SIDE, dtype=dtype, device="cuda")
    compiled = torch.compile(step, dynamic=False)
    torch.testing.assert_close(compiled(plate), step(plate))
    times: list[float] = []
    for _ in range(9):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(STEPS):
            plate = compiled(plate)
        end.record()
        end.synchronize()
        times.append(1e3 * start.elapsed_time(end) / STEPS)
    return statistics.median(times)


for name, dtype in [("f32", torch.float32), ("f64", torch.float64)]:
    row = {"peer": "torch.compile", "op": "heat", "dtype": name, "shape": [SIDE, SIDE]}
    print(json.dumps(row | {"microseconds": microseconds(dtype)}))
