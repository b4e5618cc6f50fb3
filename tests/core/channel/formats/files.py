"""Records written as other programs write them, independently of openshut's writers.

A stretch is a list of (duration in seconds, level). Stretches are separate sweeps unless a function says otherwise.
"""

import io
from itertools import accumulate

import numpy as np


def random_stretches(seed, sizes=(40, 25)):
    """Durations are whole microseconds, so that every format holds them exactly."""
    generator = np.random.default_rng(seed)
    return [
        [(int(generator.exponential(900) + 1) / 1e6, (index + size) % 2) for index in range(size)] for size in sizes
    ]


def timed(stretch, start=0.0):
    """(start, end, duration, level) of each dwell."""
    times = list(accumulate((duration for duration, _ in stretch), initial=start))
    return [(times[index], times[index + 1], *dwell) for index, dwell in enumerate(stretch)]


def bare(stretch):
    return "".join(f"{level}\t{duration * 1e3:.6f}\n" for duration, level in stretch)


def dwt(stretches):
    return "".join(f"Segment: {n} Dwells: {len(part)}\n{bare(part)}" for n, part in enumerate(stretches, 1))


def clampfit_rows(stretch, trace=1, start=0.0):
    return "".join(
        f"{trace},1,{level},A,{begin * 1e3:.6f},{end * 1e3:.6f},{2.8 * level + 0.01:.6f},0.231526,{duration * 1e3:.6f},"
        "N/A,Not found\n"
        for begin, end, duration, level in timed(stretch, start)
    )


def clampfit(stretches):
    header = "Trace,Search,Level,State,Event Start Time (ms),Event End Time (ms),Amp,SD,Dwell Time (ms),Freq,Interval\n"
    return header + "".join(clampfit_rows(stretch, trace) for trace, stretch in enumerate(stretches, 1))


def evt(stretches, windows=None):
    lines = ["5", "File", "Acquire\tpatch.acquire\t0\t", "Sweeps", "1\t0\t0\t0\t0\t0", "Segments"]
    lines += [windows or "1\t0\t0\t0\t0\t0", "Events"]
    for sweep, stretch in enumerate(stretches, 1):
        for start, _, _, level in timed([*stretch, (0.0, 1 - stretch[-1][1])]):
            lines.append(f"{sweep}\t{start:.9f}\t6.106517E-012\t1.856652E-011\t{level}\t0.000000E+000")
    return "\n".join([*lines, ""])


def ascam(stretches):
    """The first column is the table's index, and t_stop is the time of the last sample, of 25 µs."""
    rows = ((episode, *dwell) for episode, stretch in enumerate(stretches) for dwell in timed(stretch))
    return (
        "amplitudes = [ 0.e+00 -1.e-12] [A];thresholds = [-5.e-13] [A];resolution = None [s];interpolation_factor = 1\n"
        ",Episode Number,Amplitude [pA],Duration [us],t_start [us],t_stop [us]\n"
    ) + "".join(
        f"{index},{episode},{-1.0 * level:.2f},{duration * 1e6:.3f},{start * 1e6:.3f},{end * 1e6 - 25:.3f}\n"
        for index, (episode, start, end, duration, level) in enumerate(rows)
    )


def scan(stretches):
    """Flag 32 marks the first dwell of a sweep."""
    return "".join(
        f"{duration:.16e}\t{-1058.0 * level + 0:.3f}\t{32 if index == 0 else 0}\n"
        for stretch in stretches
        for index, (duration, level) in enumerate(stretch)
    )


def headed(stretches):
    rows = (f"{n},{level},{duration * 1e3:.6f}\n" for n, part in enumerate(stretches) for duration, level in part)
    return "".join(["Sweep,Level,Duration (ms)\n", *rows])


def with_decimal_commas(text):
    return text.replace(",", ";").replace(".", ",")


def workbook(**sheets):
    """A workbook with one sheet for each comma-separated text."""
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append([float(cell) if cell[:1].isdigit() else cell for cell in line.split(",")])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


WRITERS = {"evt": evt, "clampfit": clampfit, "ascam": ascam, "scan": scan, "columns": headed}
