"""Uses the module on NumPy's arrays and, given `--torch`, on PyTorch's CUDA tensors."""

import sys

import numpy as np

import decay


def on_numpy() -> None:
    targets, values = np.random.default_rng(1).random((2, 300, 7), dtype=np.float32)
    expected = values + np.float32(0.25) * (targets - values)
    decay.relax(0.25, targets, values)
    assert (values == expected).all()

    frozen = values.copy()
    frozen.flags.writeable = False
    for wrong in [values.astype(float), np.asfortranarray(values), values[1:], targets, frozen]:
        try:
            decay.relax(0.25, targets, wrong)
        except RuntimeError as error:
            print(f"refused, since {str(error).splitlines()[0]}")
        else:
            raise AssertionError("a wrong array was taken")
    print("right on NumPy's arrays")


def on_torch() -> None:
    import torch

    for stream in [torch.cuda.default_stream(), torch.cuda.Stream()]:
        with torch.cuda.stream(stream):
            targets, values = torch.zeros(2, 1_000_001, device="cuda")
            # The first use of a kernel waits for it to be loaded.
            decay.relax(0.0, targets.add_(0), values.mul_(1))
            # All that follows is queued while the GPU is still busy, so only the stream's order can make it right.
            torch.cuda._sleep(10**9)
            targets.add_(8)
            decay.relax(0.25, targets, values)
            values.mul_(3)
            assert not stream.query()
            assert (values == 6).all()
    print("right on PyTorch's tensors, in stream order")


on_numpy()
if "--torch" in sys.argv:
    on_torch()
