"""Prints gridstride's times beside its peers' as a Markdown table.

Usage: compare.py OURS.json PEERS.jsonl
Of rows that were measured several times, it takes the fastest.
"""

import json
import sys
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# Operations that no peer has are set against the nearest that one does.
NEAREST: dict[str, str] = {
    "conduction_mixed": "conduction",
    "heat_mixed": "heat",
    "heat_step": "heat",
    "heat_insulated": "heat",
    "heat_periodic": "heat",
    "matmul_nt": "matmul",
    "matmul_tn": "matmul",
    "stats": "sum",
    "striding_kernel": "kernel",
    "sum_atomic": "sum",
    "sum_exact": "sum",
    "sum_exact_normal": "sum",
    "sum_exact_wide": "sum",
}


def size(shape: list[int]) -> str:
    if len(shape) > 1 and len(set(shape)) == 1:
        return f"{shape[0]}{'²' if len(shape) == 2 else '³'}"
    return ", ".join(f"2^{n.bit_length() - 1}" if n > 65_536 or len(shape) == 1 else f"{n:,}" for n in shape)


def lines(ours: Row, peers: list[Row]) -> list[str]:
    key = (NEAREST.get(ours["op"], ours["op"]), ours["dtype"], ours["shape"])
    start = f"| `{ours['op']}` {ours['dtype']} | {size(ours['shape'])} | {ours['microseconds']:,.1f}"
    start += f" | {ours['rate']:,.0f} {ours['unit']}"
    found = [
        f"{start} | {peer['peer']} {peer['op']} | {peer['microseconds']:,.1f}"
        f" | {peer['microseconds'] / ours['microseconds']:.2f}× |"
        for peer in peers
        if (peer["op"], peer["dtype"], peer["shape"]) == key
        and (peer["peer"] != "torch.compile" or ours["op"] == "heat")
    ]
    return found or [f"{start} | | | |"]


def fastest(rows: list[Row]) -> list[Row]:
    best: dict[str, Row] = {}
    for row in rows:
        key = str([row.get(name) for name in ["peer", "op", "dtype", "shape"]])
        best[key] = min(best.get(key, row), row, key=lambda timed: timed["microseconds"])
    return list(best.values())


def main(ours_path: str, peers_path: str) -> None:
    peers: list[Row] = fastest([json.loads(line) for line in Path(peers_path).read_text().splitlines()])
    print("| Work | Size | µs | Rate | Peer | Peer's µs | Our speed |")
    print("|---|---|--:|--:|---|--:|--:|")
    for row in fastest(json.loads(Path(ours_path).read_text())):
        print("\n".join(lines(row, peers)))


if __name__ == "__main__":
    main(*sys.argv[1:])
