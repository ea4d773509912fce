"""The axes of a plot: where a value lies, and round numbers or dates to mark."""

import math
from dataclasses import dataclass

import numpy as np

from .._explain.wording import date_text

Tick = tuple[float, str]

# NumPy's units of time, the coarsest first, and the multiples of each that read as round.
_DATE_STEPS = (
    ("Y", (1000, 500, 200, 100, 50, 20, 10, 5, 2, 1)),
    ("M", (6, 3, 2, 1)),
    ("D", (14, 7, 2, 1)),
    ("h", (12, 6, 3, 1)),
    ("m", (30, 15, 5, 1)),
    ("s", (30, 15, 5, 1)),
)


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high`, drawn from the pixel `start` to the pixel `end`."""

    low: float
    high: float
    start: float
    end: float

    def at(self, value: float) -> float:
        span = self.high / 2 - self.low / 2  # halved, so that the difference cannot overflow
        return self.start + (self.end - self.start) * ((value / 2 - self.low / 2) / span if span else 0.5)

    def number_ticks(self, most: int, as_percent: bool = False, are_whole: bool = False) -> list[Tick]:
        scale, sign = (100, "%") if as_percent else (1, "")
        least = max((self.high / most - self.low / most) * scale, float(are_whole))
        if least < 1e-300:
            return [(self.low, f"{self.low * scale:,.6g}{sign}")]
        power = math.floor(math.log10(least))
        step = next(step for factor in (1, 2, 5, 10) if (step := factor * 10.0**power) >= least)
        first, last = math.ceil(self.low * scale / step - 1e-9), math.floor(self.high * scale / step + 1e-9)
        largest = max(abs(self.low), abs(self.high)) * scale
        if 1e6 <= largest < 1e9 and step >= 1e4:
            return [(n * step, f"{n * step / 1e6:g}M" if n else "0") for n in range(first, last + 1)]
        if 1e-4 <= largest < 1e9:
            is_like_a_year = are_whole and largest < 1e4
            form = f"{'' if is_like_a_year else ','}.{max(0, -math.floor(math.log10(step)))}f"
        else:
            form = f".{max(1, math.floor(math.log10(largest or 1)) - power + 1)}g"
        return [(n * step / scale, f"{n * step:{form}}{sign}") for n in range(first, last + 1)]

    def date_ticks(self, most: int) -> list[Tick]:
        """The most that are all round in one unit. A value is in microseconds."""
        low, high = (np.datetime64(int(end), "us") for end in (self.low, self.high))
        ticks = [(self.low, date_text(self.low))]
        for unit, multiples in _DATE_STEPS:
            first, last = (int(end.astype(f"M8[{unit}]").astype(np.int64)) for end in (low, high))
            for multiple in multiples:
                origin = -1970 if unit == "Y" else 0
                counts = range(first + (origin - first) % multiple, last + 1, multiple)
                dates = [date for n in counts[: most + 2] if (date := np.datetime64(n, unit)) >= low]  # type: ignore[call-overload]
                if len(dates) > most:
                    return ticks
                ticks = _date_ticks(dates, unit) or ticks
        return ticks


def _date_ticks(dates: list[np.datetime64], unit: str) -> list[Tick]:
    """Among times of day, midnight names its day; or if there is none, the first does."""
    parts = [str(date.astype("M8[m]") if unit == "h" else date).partition("T") for date in dates]
    labels = [time if time.strip("0:") else day for day, _, time in parts]
    if parts and all(time.strip("0:") for _, _, time in parts):
        labels[0] = f"{parts[0][0]} {labels[0]}"
    return list(zip(np.array(dates, "M8[us]").astype(np.int64).tolist(), labels, strict=True))


@dataclass(frozen=True)
class LogAxis(Axis):
    """For values that are not negative. It is linear below `unit`, so that it can hold 0."""

    unit: float

    def at(self, value: float) -> float:
        low, high, value = (math.log(one / 2 + self.unit / 2) for one in (self.low, self.high, value))
        return Axis(low, high, self.start, self.end).at(value)

    def number_ticks(self, most: int, as_percent: bool = False, are_whole: bool = False) -> list[Tick]:
        powers = range(math.floor(math.log10(self.unit)), math.floor(math.log10(self.high)) + 1)
        factors = (1, 3) if len(powers) <= most // 2 + 1 else (1,)
        values = [0.0, *(factor * 10.0**power for power in powers for factor in factors)]
        return [(value, f"{value:,g}") for value in values if self.low <= value <= self.high]
