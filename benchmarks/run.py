"""Prints every benchmark, or those named, as a Markdown table. Exits with 1 when a goal is missed."""

import sys
from importlib import import_module

from measure import Row

TOPICS = ("checking", "adapters", "server", "evaluation", "building", "live_c", "audit", "fuzzing", "tensors")


def main() -> int:
    missed = 0
    print("| Measure | Ours | Baseline | Ratio | Goal |\n|---|---|---|---|---|")
    for topic in sys.argv[1:] or TOPICS:
        row: Row
        for row in import_module(topic).rows():
            ratio = row.ours / row.baseline
            missed += ratio > row.goal
            verdict = f"{row.goal:g}{', missed' if ratio > row.goal else ''}"
            ours, baseline = (_amount(value, row.unit) for value in (row.ours, row.baseline))
            print(f"| {row.name} | {ours} | {baseline} | {ratio:.2f} | {verdict} |", flush=True)
    return int(missed > 0)


def _amount(value: float, unit: str) -> str:
    if unit != "s":
        return f"{value:,.0f} {unit}"
    return f"{value * 1e6:.1f} µs" if abs(value) < 1e-3 else f"{value * 1e3:,.1f} ms"


if __name__ == "__main__":
    sys.exit(main())
