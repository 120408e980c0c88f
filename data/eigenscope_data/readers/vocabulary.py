"""The names that people and devices give to columns, units and rates."""

import re

CLOCK = "clock"  # the unit of a column of clock stamps, once they are seconds
SECONDS_PER = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", CLOCK), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
    **dict.fromkeys(("h", "hours"), 3600.0),
}
_TIME_UNIT = "|".join(SECONDS_PER)
_RATE_NAME = r"fs|sr|srate|sfreq|fsample|sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)"

TIME = re.compile(
    r"(\w+[ _])?(time|times|timestamps?|time[ _]stamps?|datetime|zeit|temps|tiempo)([ _(\[].*)?"
    rf"|elapsed|sec|secs|seconds|millis|ms|t[ _]({_TIME_UNIT})",
    re.I,
)
COUNTER = re.compile(r"(sample|packet|frame)s?[ _]?(index|number|counter|no\.?|#)|index|counter", re.I)
MARKER = re.compile(
    r"(status|markers?|triggers?|trig|events?|stim|sti|annotations?|labels?|comments?|notes?|not used)"
    r"([ _]?(channel|code|id|\d+))?",
    re.I,
)
# OpenBCI writes its accelerometer and spare pins beside the electrodes.
BOARD_EXTRA = re.compile(r"(Accel|Digital|Analog) Channel \d.*|Other")
SCALP_LEAD = re.compile(r"Direct_\d")
UNIT = re.compile(
    rf"[(\[]?([munpfkµμ\ufffd]?(V|A|Pa|T)|(micro|milli)?volts?|{_TIME_UNIT}|Hz|g|mmHg|cmH2O|bpm|%|°C|degC"
    r"|counts?|adu|a\.?u\.?|NU|raw|[a-z]+/[a-z]+[2²]?|h+:mm:ss\S*|[\d.]+ sec)[)\]]?",
    re.I,
)
RATE_VARIABLE = re.compile(rf"({_RATE_NAME}|rate)(_?hz)?", re.I)
LABEL_VARIABLE = re.compile(r"(ch(an(nel)?)?_?)?(names?|labels?)|channels|leads", re.I)

_AMOUNT = r"[\s:=,;|\"']*(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)[\s,;]*"
_RATE = re.compile(rf"(?:\b(?:{_RATE_NAME})|^\W*rate)(?: ?[(\[](k?Hz)[)\]])?{_AMOUNT}(kHz)?", re.I)
_INTERVAL = re.compile(rf"(?:^\W*|\bsampl\w+ )(?:interval|period){_AMOUNT}({_TIME_UNIT})\b", re.I)


def stated_rate(lines: list[str]) -> float | None:
    """The rate in a line such as '%Sample Rate = 250 Hz' or 'Interval= 10 ms'."""
    for line in lines:
        if found := _RATE.search(line):
            in_kilohertz = "khz" in f"{found[1]}{found[3]}".lower()
            amount = found[2]
            if not in_kilohertz and re.fullmatch(r"[1-9]\d?[.,]000", amount):
                continue  # one or a thousand: better to ask
            return float(amount.replace(",", ".")) * (1000 if in_kilohertz else 1) or None
        if (found := _INTERVAL.search(line)) and (interval := float(found[1].replace(",", "."))):
            return round(1 / interval / SECONDS_PER[found[2].lower()], 9)
    return None


def is_time(name: str, unit: str) -> bool:
    """A bare 't' is not enough: it may be a temperature, so its values decide."""
    return unit == CLOCK or bool(TIME.fullmatch(name)) or (name.lower() == "t" and unit in SECONDS_PER)


def seconds_per_unit(name: str, unit: str) -> float | None:
    """From the unit, or from the end of a name such as 'time_ms'."""
    last_word = re.split(r"[\s_(\[/]", name.rstrip(")]"))[-1]
    return SECONDS_PER.get(unit.lower()) or SECONDS_PER.get(last_word.lower())
