"""Make sense of a bare matrix: which way round it lies, and which columns only keep time."""

from dataclasses import replace

import numpy as np

from eigenscope_data.readers import vocabulary
from eigenscope_data.readers.request import Refusal, Request, listing
from eigenscope_data.readers.signals import Signals, choose_segment
from eigenscope_data.readers.timing import Array, Grid, counter_positions, fit_grid, restarts

DAY = 86_400.0


def should_transpose(shape: tuple[int, ...], request: Request, *, has_header: bool = False) -> bool:
    rows, columns = shape
    turn = (columns > rows and not has_header) if request.transpose is None else request.transpose
    request.limits.check_shape(*((columns, rows) if turn else (rows, columns)))
    if turn:
        request.notices.append(f"Turned the {rows} x {columns} array round: its rows are the channels.")
    return turn


def interpret_columns(signals: Signals, request: Request) -> Signals:
    """Take time and counters out of the columns, and learn the rate and the gaps from them."""
    times, counters = _timekeepers(signals)
    if times or counters:
        # Beside a time column, a wholly empty row is only spacing.
        filled = ~np.isnan(signals.values).all(axis=1)
        signals = signals if filled.all() else replace(signals, values=signals.values[filled])
        names = [signals.title(column) for column in sorted(times + counters)]
        request.notices.append(f"Left out as time or counters, not signals: {listing(names)}.")
    if times:
        signals = _timed(signals, times[0], request)
    if signals.positions is None:
        counts = (counter_positions(_stamps(signals, column)) for column in counters)
        signals = replace(signals, positions=next((count for count in counts if count is not None), None))
    signals = signals.without(times + counters)
    return signals.without(_board_extras(signals, request) or _slower_columns(signals, request))


def _timekeepers(signals: Signals) -> tuple[list[int], list[int]]:
    """Time columns, the most telling first, and counters."""
    times: list[int] = []
    counters: list[int] = []
    for column, (name, unit) in enumerate(zip(signals.names, signals.units, strict=True)):
        leads = column == len(times) + len(counters)
        opening = signals.values[:256, column]
        opening = opening[np.isfinite(opening)]
        if len(opening) == 0:
            continue
        rises = len(opening) < 2 or np.mean(np.diff(opening) >= 0) > 0.8
        if vocabulary.is_time(name, unit) and (rises or (leads and not times)):  # 'reaction time' is a signal
            times.append(column)
        elif vocabulary.COUNTER.fullmatch(name):
            counters.append(column)
        elif (
            (leads or name in ("", "t"))
            and len(opening) >= (4 if column == 0 else 32)
            and rises
            and np.ptp(opening) > 0
        ):
            stamps = _stamps(signals, column)
            if counter_positions(stamps) is not None:
                counters.append(column)
            elif _ticks_like_time(stamps, may_restart=column == 0):
                times.append(column)

    def variety(column: int) -> int:
        return int(np.count_nonzero(np.diff(signals.values[:4096, column]) > 0))

    return sorted(times, key=variety, reverse=True), counters


def _stamps(signals: Signals, column: int) -> Array:
    """A time column with its empty cells filled in, and running on through midnight."""
    stamps = signals.values[:, column]
    known = np.flatnonzero(np.isfinite(stamps))
    stamps = stamps[known]
    if signals.units[column] == vocabulary.CLOCK and stamps.max() <= DAY:
        stamps = stamps + DAY * np.cumsum(np.diff(stamps, prepend=stamps[0]) < -0.9 * DAY)
    rows = np.arange(len(signals.values))
    if len(known) == len(rows):
        return stamps
    step = np.median(np.diff(stamps) / np.diff(known)) if len(known) > 1 else 0
    return np.interp(rows, known, stamps - step * known) + step * rows


def _ticks_like_time(stamps: Array, *, may_restart: bool) -> bool:
    """Without a name to go by, only a very even rise counts: a drifting signal must stay a signal."""
    starts = restarts(stamps)
    if len(starts) and not (may_restart and len(starts) <= 8 and stamps[0] >= 0):
        return False
    grid = fit_grid(max(np.split(stamps, starts), key=len))
    if grid is None or np.mean(np.diff(grid.positions) > 1) > 0.2:
        return False
    if _epoch_unit(stamps[0]):
        return grid.is_even
    return grid.wobble <= min(1.5 * grid.tick, grid.span / 50)


def _epoch_unit(stamp: float) -> float | None:
    """Seconds per unit, if the stamp is a Unix time between 2001 and 2065."""
    return next((unit for unit in (1.0, 1e-3, 1e-6, 1e-9) if 1e9 <= stamp * unit <= 3e9), None)


def _timed(signals: Signals, column: int, request: Request) -> Signals:
    title, stamps = signals.title(column), _stamps(signals, column)
    if len(stamps) > 2 and np.mean(np.diff(stamps) < 0) > 0.4:
        raise Refusal(f"its time column, {title}, does not rise. Sort the rows by time, or rename it.")
    signals = choose_segment(signals, restarts(stamps), request)
    stamps = _stamps(signals, column)
    grid = fit_grid(stamps)
    if grid is None:
        return signals
    if not grid.is_even:
        request.notices.append(f"The times in {title} are not evenly spaced, so they give no rate.")
        return replace(signals, positions=grid.positions)
    rate = _rate(signals, column, grid, stamps[0], request)
    if grid.exact:
        return replace(signals, rate=rate, positions=grid.positions)
    request.notices.append(f"The stamps in {title} are too coarse or uneven to show every missing row.")
    has_gaps = grid.positions[-1] >= len(stamps)
    return replace(signals, rate=rate, positions=grid.positions if has_gaps else None)


def _rate(signals: Signals, column: int, grid: Grid, first: float, request: Request) -> float | None:
    title = signals.title(column)
    unit = vocabulary.seconds_per_unit(signals.names[column], signals.units[column]) or _epoch_unit(first)
    # Steps of 4 may be milliseconds or samples; tiny steps from a large start may be a spreadsheet's days.
    if unit is None and (grid.step > 0.99 or (first > 20_000 and grid.step < 2e-5)):
        return signals.rate
    timed = grid.rate(unit or 1.0)
    if signals.rate is None:
        request.notices.append(f"The rate comes from {title}{'' if unit else ', taken as seconds'}.")
    elif abs(timed / signals.rate - 1) > 0.01:
        request.notices.append(f"The file states {signals.rate:g} Hz, but {title} runs at {timed:g} Hz.")
    return signals.rate or timed


def _board_extras(signals: Signals, request: Request) -> list[int]:
    if not any(name.startswith("EXG Channel") for name in signals.names):
        return []
    extras = [column for column, name in enumerate(signals.names) if vocabulary.BOARD_EXTRA.fullmatch(name)]
    if extras:
        names = listing(list(map(signals.title, extras)))
        request.notices.append(f"Left out as the board's auxiliary inputs: {names}.")
    return extras


def _slower_columns(signals: Signals, request: Request) -> list[int]:
    """A channel at a lower rate fills only isolated cells, and would turn nearly every row into a gap."""
    filled = np.isfinite(signals.values)
    runs_on = (filled[1:] & filled[:-1]).any(axis=0)
    slower = np.flatnonzero(filled.any(axis=0) & ~runs_on).tolist()
    if not slower or not runs_on.any() or len(filled) < 16:
        return []
    names = listing(list(map(signals.title, slower)))
    request.notices.append(f"Left out as sampled more slowly than the rest: {names}.")
    return slower
