"""Renders Faro's time as a fraction of its fastest peer's, as SVG."""

from dataclasses import dataclass

LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT = 130, 420, 24


@dataclass(frozen=True)
class Bar:
    workload: str
    peer: str
    ratio: float


def render_svg(bars: list[Bar]) -> str:
    scale = BAR_WIDTH / max(1, *(bar.ratio for bar in bars))
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LABEL_WIDTH}" y="20" font-weight="bold">'
        "Faro's time (blue) as a share of the fastest peer's (grey)</text>",
    ]
    for row, bar in enumerate(bars):
        top = 34 + row * ROW_HEIGHT
        box = f'x="{LABEL_WIDTH}" y="{top}" height="{ROW_HEIGHT - 6}"'
        label = f"{bar.ratio:.2f} of {bar.peer}"
        shapes += [
            f'<text x="{LABEL_WIDTH - 8}" y="{top + 13}" text-anchor="end">{bar.workload}</text>',
            f'<rect {box} width="{scale:.0f}" fill="#dde1e6"/>',
            f'<rect {box} width="{scale * bar.ratio:.0f}" fill="#1f6feb"/>',
            f'<text x="{LABEL_WIDTH + BAR_WIDTH + 8}" y="{top + 13}">{label}</text>',
        ]
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + 200}" height="{40 + len(bars) * ROW_HEIGHT}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, *shapes, "</svg>\n"])
