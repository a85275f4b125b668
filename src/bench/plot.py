"""Draws each workload's ratio to its best peer."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure


def draw(ratios: dict[str, tuple[float, float]], threads: int, file: Path) -> None:
    """`ratios` has, for each label, the measured ratio and the target."""
    measured, targets = zip(*ratios.values(), strict=True)
    figure = Figure(figsize=(8, 1.2 + 0.33 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(list(ratios), measured, color="#8ab6e0", label="measured")
    axes.bar_label(bars, fmt="%.1f", padding=4)
    axes.scatter(targets, list(ratios), marker="|", s=200, color="black", label="target", zorder=3)
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.invert_yaxis()
    axes.set_xlabel(f"times as fast as the best peer, on {threads} threads")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "mrlab"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
