"""Print figures as Markdown tables."""

from collections.abc import Mapping

import numpy as np


def print_table(title: str, rows: Mapping[str, Mapping[str, float]], mean: bool = False) -> None:
    """One row for each entry. A column whose heading ends in % holds shares."""
    rows = dict(rows)
    columns = list(next(iter(rows.values())))
    if mean:
        rows["mean"] = {name: np.nanmean([row[name] for row in rows.values()]) for name in columns}
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for label, row in rows.items():
        cells = (_cell(row[name], name) for name in columns)
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def _cell(value: float, column: str) -> str:
    if np.isnan(value):
        return "n/a"
    if column.endswith("%"):
        return f"{100 * value:.1f}"
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
