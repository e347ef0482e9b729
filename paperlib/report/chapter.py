"""What a notebook shows and keeps: exhibits on the page, and the same exhibits as files."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, display
from matplotlib.figure import Figure

from paperlib.claims.ledger import Ledger
from paperlib.report.beside import beside_html
from paperlib.report.figures import png
from paperlib.report.results import write_results
from paperlib.report.tables import Formats, table_html, write_csv
from paperlib.report.text import slug


def show_html(body: str) -> None:
    """Show HTML that is already escaped, and keep MathJax out of it."""
    display(HTML(f'<div class="exhibit tex2jax_ignore mathjax_ignore">{body}</div>'))


class Chapter:
    """Names, captions and alt texts are plain text, so they may hold users' words."""

    def __init__(self, name: str, parameters: dict[str, Any], paper: bool, claims: Ledger) -> None:
        self.name = name
        self.parameters = parameters
        self.paper = paper  # running on the notebook's own default data
        self.claims = claims
        self.metrics: dict[str, dict[str, Any]] = {}
        self.results: dict[str, Any] = {"data": {}, "findings": [], "exhibits": []}
        self._files: dict[str, Callable[[Path], Any]] = {}
        self._shown: set[str] = set()

    def describe(self, data: Mapping[str, Any], findings: Iterable[Any] = ()) -> None:
        """Record the data (sha256, rows, rows_used, target, classes, predictors) and findings."""
        self.results["data"] = dict(data)
        self.results["findings"] = [f if isinstance(f, dict) else asdict(f) for f in findings]

    def table(self, name: str, frame: pd.DataFrame, caption: str, formats: Formats = None) -> None:
        body = f'<div class="scroll">{table_html(frame, formats)}</div>'
        show_html(self._caption(name, caption) + body)
        self._files[f"tables/{slug(name)}.csv"] = partial(write_csv, frame.copy())

    def figure(self, name: str, figure: Figure, caption: str, alt: str) -> None:
        image = png(figure)
        plt.close(figure)
        bundle = {"image/png": b64encode(image).decode(), "text/plain": alt}
        display(bundle, raw=True, metadata={"image/png": {"alt": alt, "width": 760}})
        show_html(f'<div class="under-figure">{self._caption(name, caption)}</div>')
        self._files[f"figures/{slug(name)}.png"] = lambda path: path.write_bytes(image)

    def beside(
        self, exhibit: str, caption: str, ids: Iterable[str] | None = None, ours: str = "ours"
    ) -> None:
        """Show an exhibit's claims, or just `ids`, once they are answered. Nothing on own data."""
        if not self.paper:
            return
        chosen = [claim.id for claim in self.claims.of(exhibit)] if ids is None else list(ids)
        records = [self.claims.record(id) for id in chosen]
        label = ours if self.claims.judged or ours != "ours" else "yours"
        name = "" if exhibit == "Text" else exhibit
        show_html(self._caption(name, caption) + beside_html(records, label))
        self._shown.update(chosen)

    def save(self, name: str, frame: pd.DataFrame) -> None:
        """Write NAME.csv with the run without showing it: the place for rows about patients."""
        self._files[f"{name.removesuffix('.csv')}.csv"] = partial(write_csv, frame)

    def download(self, name: str, frame: pd.DataFrame, text: str) -> None:
        """Save a table and link to it from the page."""
        self.save(name, frame)
        file = escape(f"{name.removesuffix('.csv')}.csv")
        show_html(f'<p><a class="run-file" href="{file}" download>{escape(text)}</a></p>')

    def _caption(self, name: str, caption: str) -> str:
        first = bool(name) and name not in self.results["exhibits"]
        if first:
            self.results["exhibits"].append(name)
        place = f' id="exhibit-{slug(name)}"' if first else ""
        title = f"<b>{escape(name)}{'' if first else ', continued'}.</b> " if name else ""
        return f'<p class="exhibit-caption"{place}>{title}{escape(caption)}</p>'

    def _close_ledger(self) -> None:
        """Fail on an unanswered claim, and give every claim a place on the page and in a file."""
        records = self.results["claims"] = self.claims.records() if self.paper else []
        for exhibit in dict.fromkeys(record["exhibit"] for record in records):
            own = [record for record in records if record["exhibit"] == exhibit]
            if rest := [record["id"] for record in own if record["id"] not in self._shown]:
                self.beside(exhibit, "Further printed results.", rest)
            file = f"tables/{slug(exhibit)}-printed-and-ours.csv"
            self._files[file] = partial(write_csv, pd.DataFrame(own))

    def write(self, folder: Path) -> None:
        for part in ("tables", "figures"):
            (folder / part).mkdir(exist_ok=True)
        for file, write in self._files.items():
            write(folder / file)
        results = {"notebook": self.name, **self.results, "metrics": self.metrics}
        write_results(results, folder / "results.json")
