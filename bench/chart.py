"""A bar chart of rates beside their baselines."""

from html import escape

from bench.rig import Row

WIDTH, LEFT, LONGEST, BAR, PITCH = 720, 140, 440, 15, 42
COLOURS = {"Weir": "#1d6fb8", "Tuned Bolt loader": "#9aa4ad"}


def chart(rows: list[Row]) -> str:
    scale = LONGEST / max((max(row.weir, row.baseline or 0) for row in rows), default=1)
    height = PITCH * (len(rows) + 1)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"',
        ' font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        f'<text x="{LEFT - 8}" y="22" text-anchor="end" font-weight="bold">Records a second</text>',
    ]
    for place, (name, colour) in enumerate(COLOURS.items()):
        parts.append(f'<rect x="{LEFT + 70 * place}" y="12" width="12" height="12" fill="{colour}"/>')
        parts.append(f'<text x="{LEFT + 70 * place + 16}" y="22">{name}</text>')
    for number, row in enumerate(rows, 1):
        top = PITCH * number
        parts.append(f'<text x="{LEFT - 8}" y="{top + BAR + 4}" text-anchor="end">{escape(row.name)}</text>')
        for place, (rate, colour) in enumerate(zip((row.weir, row.baseline or 0), COLOURS.values(), strict=True)):
            y, ratio = top + BAR * place, f" ({row.ratio:.1f} times)" if row.ratio and place == 0 else ""
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{rate * scale:.0f}" height="{BAR - 1}" fill="{colour}"/>')
            parts.append(f'<text x="{LEFT + rate * scale + 6:.0f}" y="{y + BAR - 4}">{rate:,.0f}{ratio}</text>')
    return "\n".join([*parts, "</svg>\n"])
