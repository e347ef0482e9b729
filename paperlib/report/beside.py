"""Printed results beside ours, with a verdict in words and a symbol as well as a colour."""

import math
import re
from html import escape
from typing import Any

Record = dict[str, Any]

WIDE, MANY = 6, 12  # columns and cells, past which a table spares its words
DAGGER = '<b class="dagger" title="arithmetic inconsistent">†</b>'
WORDS = {
    "reproduced": "✓ reproduced",
    "within_chance": "≈ within chance",
    "not_reproduced": "✗ not reproduced",
    "not_checkable": "? not checkable",
}


def printed_text(claim: Record) -> str:
    unit = claim["unit"] if claim["unit"] in ("", "%") else f" {claim['unit']}"
    return claim["printed"] + unit if claim["printed"] else "stated"


def ours_text(claim: Record) -> tuple[str, str]:
    """Our value, to the printed number of digits or more, and a line on its spread."""
    ours, reruns = claim["ours"], claim["reruns"]
    if ours is None:
        return "", ""
    if claim["rule"] == "statement" or not claim["printed"]:
        if reruns is None:
            return "holds" if ours else "does not hold", ""
        return "holds", f"in {round(ours * reruns):,} of {reruns:,} reruns"
    if not math.isfinite(ours):
        return "undefined", ""
    digits = max(len(claim["printed"].partition(".")[2]), 0 if ours % 1 == 0 and not reruns else 1)
    if 0 < abs(ours) < 10**-digits:
        digits = min(1 - math.floor(math.log10(abs(ours))), digits + 3)
    value = printed_text(claim | {"printed": f"{ours:z.{digits}f}"})
    if reruns is None:
        return value, ""
    spread = f"{claim['low']:z.{digits}f} to {claim['high']:z.{digits}f}"
    if claim["percentile"] is not None:
        spread += f"; percentile {claim['percentile']:.0f}"
    return value, spread


def _badge(verdict: str) -> str:
    return f'<span class="verdict {verdict}">{WORDS[verdict]}</span>'


def verdict_html(claim: Record) -> str:
    parts = []
    if verdict := claim["verdict"]:
        parts.append(_badge(verdict))
    if claim["borderline"]:
        parts.append('<span class="borderline">borderline</span>')
    if arithmetic := claim["arithmetic"]:
        parts.append(f'<span class="arithmetic {arithmetic}">arithmetic {arithmetic}</span>')
    return " ".join(parts)


def ours_html(claim: Record) -> str:
    value, spread = ours_text(claim)
    if value == "holds" and spread:
        return f"holds {spread}"
    return escape(value) + (f" <small>({spread})</small>" if spread else "")


def anchor(claim: Record) -> str:
    return f"claim-{escape(claim['id'])}"


def _grid(claims: list[Record], ours: str) -> str:
    columns = list(dict.fromkeys(claim["column"] for claim in claims))
    # A table that is wholly unchecked says so once, and not in each of its cells.
    unchecked = all(claim["verdict"] == "not_checkable" for claim in claims)
    rows: dict[str, dict[str, str]] = {}
    for claim in claims:
        lines = [f"<b>{escape(printed_text(claim))}</b>"]
        if claim["ours"] is not None:
            lines.append(f"{ours} " * (len(columns) <= WIDE) + ours_html(claim))
        shown = claim | {"verdict": None} if unchecked else claim
        if len(claims) > MANY:
            lines[0] += DAGGER * (claim["arithmetic"] == "inconsistent")
            shown = shown | {"arithmetic": None}
        lines.append(verdict_html(shown))
        cell = "".join(f"<div>{line}</div>" for line in lines if line)
        rows.setdefault(claim["row"], {})[claim["column"]] = f'<td id="{anchor(claim)}">{cell}</td>'
    head = "".join(f"<th>{escape(column)}</th>" for column in columns)
    body = "".join(
        f"<tr><th>{escape(row)}</th>{''.join(cells.get(c, '<td></td>') for c in columns)}</tr>"
        for row, cells in rows.items()
    )
    return (
        f'<div class="scroll"><table class="beside"><thead><tr><th></th>{head}</tr></thead>'
        f'<tbody>{body}</tbody></table></div><p class="key">{_key(claims, ours, unchecked)}</p>'
    )


def _key(claims: list[Record], ours: str, unchecked: bool) -> str:
    key = ["Printed values are in <b>bold</b>."]
    if any(claim["ours"] is not None for claim in claims):
        key.append(f"The values under them are {ours}.")
    if any(claim["low"] is not None for claim in claims):
        key.append("Brackets hold the central 95% of reruns, after their mean.")
    if any(claim["percentile"] is not None for claim in claims):
        key.append("The percentile places the printed value among the reruns.")
    if unchecked:
        key.append(f"Every cell is {_badge('not_checkable')}.")
    checked = [claim["arithmetic"] for claim in claims if claim["arithmetic"]]
    if checked and len(claims) > MANY:
        passed = f"The arithmetic is consistent in {checked.count('consistent')} of {len(checked)}"
        key.append(f"{passed} cells checked." + " † marks the rest." * ("inconsistent" in checked))
    remarks = " ".join(remark for claim in claims for remark in _remarks(claim))
    return " ".join([*key, *dict.fromkeys(re.split(r"(?<=\.) (?=[A-Z])", remarks))])


def _remarks(claim: Record) -> list[str]:
    remarks = [claim["note"], claim["assumption"] and f"Arithmetic: {claim['assumption']}"]
    return [escape(remark).rstrip(".") + "." for remark in remarks if remark]


def _list(claims: list[Record], ours: str) -> str:
    remarks = [_remarks(claim) for claim in claims]
    # What every row would say is said once, below.
    shared = [each for each in remarks[0] if len(claims) > 2 and all(each in r for r in remarks)]
    body = "".join(
        f'<tr id="{anchor(claim)}"><td>{escape(claim["row"])}'
        f"<br><small>{' '.join(each for each in own if each not in shared)}</small></td>"
        f"<td><b>{escape(printed_text(claim))}</b></td><td>{ours_html(claim)}</td>"
        f"<td>{verdict_html(claim)}</td></tr>"
        for claim, own in zip(claims, remarks, strict=True)
    )
    key = f'<p class="key">For every row: {" ".join(shared)}</p>' if shared else ""
    head = "".join(f"<th>{name}</th>" for name in ("Claim", "Printed", ours.title(), "Verdict"))
    return (
        f'<div class="scroll"><table class="claims"><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>{key}"
    )


def beside_html(claims: list[Record], ours: str = "ours") -> str:
    """Cells of a printed table keep its shape; other claims are listed."""
    cells = [claim for claim in claims if claim["column"]]
    others = [claim for claim in claims if not claim["column"]]
    ours = escape(ours)
    return (_grid(cells, ours) if cells else "") + (_list(others, ours) if others else "")
