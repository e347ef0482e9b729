"""The two forms of a notebook: NAME.py, the source, and NAME.ipynb, its copy without outputs."""

import hashlib
from collections import Counter
from typing import Any

import jupytext
import nbformat

from paperlib.running import catalogue


def clean_notebook(name: str) -> Any:
    """The notebook that the source describes. A cell keeps its id until its text changes."""
    notebook = jupytext.reads(catalogue.text(name), "py:percent")
    kept = ("tags", "mystnb")
    notebook.metadata.jupytext = {
        "formats": "ipynb,py:percent",
        "cell_metadata_filter": f"{','.join(kept)},-all",
    }
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]}{cell.source}".encode()).hexdigest()[:8]
        cell.metadata = {k: v for k, v in cell.metadata.items() if k in kept}
        tags = set(cell.metadata.get("tags", []))
        if tags & {"hide-input", "remove-input"} and "parameters" not in tags:
            cell.metadata.jupyter = {"source_hidden": True}  # folded in JupyterLab, as in the book
    return notebook


def write_pair(name: str) -> None:
    nbformat.write(clean_notebook(name), catalogue.source(name).with_suffix(".ipynb"))


if __name__ == "__main__":
    import sys

    for chosen in sys.argv[1:] or catalogue.names():
        write_pair(chosen)
