"""Numbers as a journal prints them."""

from pulmora.stats import Estimate, Test

HIDDEN, NONE = "hidden", "–"


def number(value: float, digits: int = 2) -> str:
    return f"{round(value, digits) + 0:,.{digits}f}".replace("-", "−")


def count(value: int | None) -> str:
    return HIDDEN if value is None else f"{value:,}"


def fraction(events: int | None, n: int | None) -> str:
    return HIDDEN if events is None or n is None else f"{events:,} / {n:,}"


def interval(estimate: Estimate, digits: int = 2, scale: float = 1, unit: str = "") -> str:
    if estimate.value is None:
        return HIDDEN if estimate.method == HIDDEN else NONE
    text = number(estimate.value * scale, digits) + unit
    if estimate.low is None or estimate.high is None:
        return text
    return (
        f"{text} ({number(estimate.low * scale, digits)} to "
        f"{number(estimate.high * scale, digits)})"
    )


def point(estimate: Estimate, digits: int = 2) -> str:
    return interval(estimate, digits).partition(" (")[0]


def percent(estimate: Estimate) -> str:
    return interval(estimate, 1, 100, "%")


def p_value(test: Test | None) -> str:
    if test is None or test.p is None:
        return "" if test is None else NONE
    return "<0.001" if test.p < 0.001 else number(test.p, 3 if test.p < 0.1 else 2)


def footnote(estimates: dict[str, list[Estimate | Test]]) -> str:
    """Why each dash is there, and every caution, by the rows that they concern."""
    said: dict[str, list[str]] = {}
    for title, row in estimates.items():
        for each in row:
            for text in (each.reason, getattr(each, "caution", None)):
                if text and each.method != HIDDEN and title not in said.setdefault(text, []):
                    said[text].append(title)
    return " ".join(f"{', '.join(titles)}: {text}." for text, titles in said.items())
