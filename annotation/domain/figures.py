def percent(share: float) -> str:
    return f"{share * 100:.1f}%"


def coefficient(value: float) -> str:
    return f"{value:.3f}".replace("-0.000", "0.000").replace("-", "−")


def points(difference: float) -> str:
    """Format a difference of two shares in percentage points."""
    return f"{difference * 100:+.1f}".replace("-0.0", "+0.0").replace("+0.0", "0.0").replace("-", "−")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
