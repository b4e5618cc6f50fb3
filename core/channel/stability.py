"""Running means along a record, which show drift and changes of mode (Weiss & Magleby 1989)."""

import numpy as np

from core.channel.dead_time import Intervals
from core.types import Json

WINDOW = 50
MOST_POINTS = 500


def running_means(intervals: Intervals) -> Json:
    """Mean open time, mean shut time (s) and Popen over windows of openings, each with the shutting that follows it.

    Windows overlap by half, and widen beyond 50 openings in a long record. `time` is that of a window's middle.
    """
    usable = intervals.usable
    pairs = np.flatnonzero(usable[:-1] & usable[1:] & intervals.is_open[:-1])
    window = max(min(WINDOW, len(pairs)), 2 * -(-len(pairs) // MOST_POINTS), 1)
    firsts = np.arange(0, len(pairs) - window + 1, (window + 1) // 2)
    open_total, shut_total = (np.append(0.0, np.cumsum(intervals.durations[pairs + after])) for after in (0, 1))
    mean_open, mean_shut = ((total[firsts + window] - total[firsts]) / window for total in (open_total, shut_total))
    return {
        "window": window,
        "time": intervals.starts[pairs[firsts + window // 2]].tolist(),
        "mean_open": mean_open.tolist(),
        "mean_shut": mean_shut.tolist(),
        "popen": (mean_open / (mean_open + mean_shut)).tolist(),
    }
