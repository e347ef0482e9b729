"""The generated part of book/speed.md."""

from collections import Counter
from itertools import groupby

MARK = "<!-- Everything below is written by tests/benchmarks/run.py from benchmarks.json. -->"


def render(page, stored):
    """`page` up to the mark, then a summary and a section for each stored benchmark."""
    parts = [page.split(MARK)[0] + MARK, summary(stored)]
    # Comparisons with other tools come first, as in the summary.
    for name, section in sorted(stored.items(), key=lambda entry: not gains(entry[1])):
        title, _, method = section["method"].strip().partition("\n")
        parts += [f"## {title.rstrip('.')}", method.strip()]
        works = [list(rows) for _, rows in groupby(section["rows"], lambda row: row["work"])]
        for rows in works:
            parts += [f"**{rows[0]['work']}**"] * (len(works) > 1)
            parts.append(table([cells(row) for row in rows]))
            parts += dict.fromkeys(row["note"] for row in rows if row.get("note"))
        parts.append(f"Measured on {section['date']}: `python tests/benchmarks/run.py {name}`.")
    return "\n\n".join([*filter(None, parts), "## Hardware and versions", *machines(stored)]) + "\n"


def gains(section):
    return [row["ratio"] for row in section["rows"] if row.get("ratio")]


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def amount(value, unit):
    if value is None:
        return "missing"
    value, unit = (value * 1e3, "ms") if unit == "s" and value < 1 else (value, unit)
    return f"{number(value)}\N{NO-BREAK SPACE}{unit}" if "/" not in unit else number(value)


def shortfall(row):
    """How a row misses its target, or an empty string."""
    if not row.get("agrees", True):
        return "the answers disagree"
    if row.get("target") is None:
        return ""
    if row["ratio"] is not None:
        gap = 1 - row["ratio"] / row["target"]
        return f"{gap:.0%} short" if gap > 0 else ""
    if row["peer_name"]:
        return "not judged, for want of a peer"
    return f"{row['ours'] / row['target'] - 1:.0%} over" if row["ours"] > row["target"] else ""


def cells(row):
    """A row of timings, or one that brings its own `cells`, as the checks of accuracy do."""
    shown, unit = {"Data": row["data"]}, row.get("unit", "s")
    if "cells" in row:
        return shown | row["cells"] | {"Result": shortfall(row) or "passed"}
    shown["Ours"] = amount(row["ours"], unit)
    if row["peer_name"]:
        peers = row.get("peers") or {row["peer_name"]: row["peer"]}
        shown |= {name: amount(value, unit) for name, value in peers.items()}
        shown["Gain on the best"] = f"{number(row['ratio'])}×" if row["ratio"] else ""
    if row["target"] is not None:
        target = f"{row['target']:g}×" if row["peer_name"] else amount(row["target"], unit)
        shown["Target"] = f"{target}: {shortfall(row) or 'met'}"
    return shown | ({"Agreement": row["agreement"]} if row.get("agreement") else {})


def table(rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, ["---"] * len(names), *([str(row.get(n, "")) for n in names] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def summary(stored):
    rows = [row for section in stored.values() for row in section["rows"]]
    judged = [row for row in rows if row.get("target") is not None or "cells" in row]
    missed = Counter(row["work"] for row in judged if shortfall(row))
    count = f"Of {len(judged)} targets and checks, {len(judged) - missed.total()} are met."
    if missed:
        misses = ", ".join(f"{n} for {work.lower()}" for work, n in missed.items())
        count += f" The misses are marked below: {misses}."
    ranges = [
        {
            "Work": section["method"].partition("\n")[0],
            "Gain on the best usual tool": " to ".join(
                dict.fromkeys(f"{number(end(found))}×" for end in (min, max))
            ),
        }
        for section in stored.values()
        if (found := gains(section))
    ]
    return f"## Summary\n\n{table(ranges)}\n\n{count}"


def machines(stored):
    used = {}
    for name, section in stored.items():
        m = section["machine"]
        versions = ", ".join(f"{package} {number}" for package, number in m["versions"].items())
        hardware = f"{m['processor']}, {m['cores']} cores, {m['system']}"
        line = f"{hardware}; BLAS kernel {m['blas_kernel']}. {versions}."
        used.setdefault(line, []).append(f"`{name}`")
    return [f"{', '.join(names)}: {line}" for line, names in used.items()]
