"""Numbers as people read them."""


def percent(share: float) -> str:
    return f"{share * 100:.1f}%"


def coefficient(value: float) -> str:
    return f"{value:.3f}".replace("-0.000", "0.000").replace("-", "−")
