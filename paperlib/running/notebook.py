"""The notebook's side of a run: `run = start(...)` at the top, `run.finish(...)` at the end."""

import os
import platform
import time
import warnings
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from IPython.display import Markdown, display
from threadpoolctl import threadpool_limits

from paperlib.claims.ledger import Ledger, read_claims
from paperlib.evaluation.parallel import connect, spread
from paperlib.report.chapter import Chapter
from paperlib.report.figures import use_style
from paperlib.report.results import read_results
from paperlib.report.text import prose
from paperlib.running import catalogue, parameters
from paperlib.running.execution import PROGRESS, RUNS, STAGE, book_run, book_runs
from paperlib.running.folders import check_folder, input_files, replacing
from paperlib.words import listing

PACKAGES = "paperlib numpy pandas scipy scikit-learn statsmodels pymc nutpie lightgbm papermill"


class Run(Chapter):
    """A chapter being executed."""

    def __init__(self, name: str, values: dict[str, Any]) -> None:
        self._began = time.perf_counter()
        self.changed = parameters.changed_settings(name, values)
        ledger = catalogue.ledger(name)
        claims = Ledger(read_claims(ledger) if ledger else {}, judged=not self.changed)
        super().__init__(name, values, not parameters.is_own_data(name, values), claims)
        self.timings: dict[str, Any] = {}  # the only results that may differ between equal runs
        self._folder = Path(values.get("output_dir") or f"runs/{name}")
        if STAGE not in os.environ:
            check_folder(self._folder, input_files(values))
        if values.get("scheduler"):
            connect(values["scheduler"]).close()
        self._opening = display(
            Markdown("*The summary appears when the run ends.*"), display_id=True
        )

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any], label: str) -> list[Any]:
        """Run the tasks on `n_jobs` cores or the `scheduler`. `function` must not use `run`."""
        tasks = list(tasks)

        def report(done: int) -> None:
            if PROGRESS in os.environ:
                note = f"{label} {done}/{len(tasks)}" if done < len(tasks) else ""
                Path(os.environ[PROGRESS]).write_text(note, encoding="utf-8")

        where = self.parameters.get("n_jobs", -1), self.parameters.get("scheduler", "")
        return spread(function, tasks, *where, progress=report)

    def upstream(self, name: str) -> dict[str, Any]:
        """Another notebook's results under its default settings, run first if need be."""
        if RUNS in os.environ:
            return read_results(Path(os.environ[RUNS], name, "results.json"))
        return read_results(book_run(name, book_runs()) / "results.json")

    def finish(self, summary: str, /, **values: Any) -> None:
        """Put the summary, formatted as by `say`, at the top of the page, and write the files."""
        self._close_ledger()
        text = self.results["summary"] = prose(summary, **values)
        if self.paper and self.claims.claims and self.changed:
            changes = listing(f"{name} {self.parameters[name]}" for name in self.changed)
            text = prose(
                "**Your settings ({}) are not the book's, so there are no verdicts.**\n\n{}",
                changes,
                text,
            )
        self._opening.update(Markdown(text))
        settings = {k: v for k, v in self.parameters.items() if k not in parameters.LOGISTICS}
        versions = {package: version(package) for package in PACKAGES.split()}
        self.results |= {
            "parameters": settings,
            "versions": {"python": platform.python_version(), **versions},
            "timings": {"seconds": time.perf_counter() - self._began, **self.timings},
        }
        if STAGE in os.environ:
            self.write(Path(os.environ[STAGE]))
        else:
            with replacing(self._folder) as folder:
                self.write(folder)


def start(name: str, namespace: dict[str, Any]) -> Run:
    """Check the parameters in the notebook's `namespace`, and convert them in place."""
    earlier = namespace.get("In", [])[-2:-1]  # the parameters cell, or the one papermill injected
    for cell in earlier:
        if cell.startswith("# Parameters\n") or "\nseed: Seed = " in cell:
            parameters.check_names(parameters.assigned(cell), name)
    values = parameters.converted(name, namespace)
    namespace.update(values)
    # nutpie compiles with numba, so PyMC needs no C++ compiler and should not complain of none.
    os.environ.setdefault("PYTENSOR_FLAGS", "cxx=")
    use_style()
    threadpool_limits(1)
    warnings.filterwarnings("ignore", "IProgress not found")
    warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
    return Run(name, values)
