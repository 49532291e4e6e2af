"""A logged run in a few lines."""

from qwbot.faults import explain_fault
from qwbot.logs.trace import Trace


def describe_outcome(trace: Trace) -> list[str]:
    """Who won how often, and the fault that ended it if one did."""
    lines = []
    if len(trace):
        behaviours = enumerate(trace.tables.labels.behaviours)
        shares = (f"{each.name} {(trace.winner == index).mean():.0%}" for index, each in behaviours)
        lines.append(f"Won: {', '.join(shares)}")
    if trace.fault:
        lines.append(f"Stopped by {explain_fault(trace.fault)}")
    return lines


def describe_trace(trace: Trace) -> str:
    span = f", from {trace.time_s[0]:g} s to {trace.time_s[-1]:g} s" if len(trace) else ""
    heading = f"{len(trace)} decisions{span}, with tables {trace.tables.sha256[:12]}."
    return "\n".join([heading, *describe_outcome(trace)])
