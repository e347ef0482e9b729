"""Execute a notebook with papermill, and publish its output only when all of it is there."""

import asyncio
import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

from paperlib import paths
from paperlib.errors import BuildError, InputError
from paperlib.running import catalogue
from paperlib.running.cache import is_fresh, run_key
from paperlib.running.folders import check_folder, input_files, replacing
from paperlib.running.parameters import check_names, is_own_data

# What the runner tells the kernel: where to write, where other runs are, and where to report.
STAGE, RUNS, PROGRESS = "PAPERLIB_STAGE", "PAPERLIB_RUNS", "PAPERLIB_PROGRESS"

# Called before each cell with its number, the number of cells, and the kernel's progress file.
Watcher = Callable[[int, int, Path], None]


def book_runs() -> Path:
    """Where the book's own runs are kept when no build says otherwise."""
    installed = paths.ROOT.is_relative_to(paths.PACKAGE)
    return (Path.cwd() if installed else paths.ROOT) / "_build" / "runs"


def book_run(name: str, runs: Path) -> Path:
    execute(name, {}, runs / name, runs)
    return runs / name


def execute(
    name: str,
    parameters: Mapping[str, Any],
    folder: Path,
    runs: Path,
    watch: Watcher = lambda cell, cells, progress: None,
    force: bool = False,
) -> bool:
    """Bring `folder` up to date, and say whether that took a run. `runs` holds upstream results."""
    check_names(parameters, name)
    folder = folder.expanduser()
    check_folder(folder, input_files(parameters))
    for other in catalogue.upstream(name):
        book_run(other, runs)
    key = run_key(name, parameters, runs)
    if not force and is_fresh(folder, key):
        return False

    import nbformat

    from paperlib.report.page import report_html
    from paperlib.running.pairs import clean_notebook

    notebook = clean_notebook(name)
    own = is_own_data(name, parameters)
    if own:
        notebook.cells = [c for c in notebook.cells if "paper" not in c.metadata.get("tags", [])]
    with replacing(folder, key) as stage:
        executed = _papermill(name, notebook, parameters, stage, runs, watch)
        if not (stage / "results.json").exists():
            raise BuildError(f"{name} ended without calling run.finish.")
        for place in ("input_path", "output_path"):
            executed.metadata.papermill[place] = f"{name}.ipynb"
        nbformat.write(executed, stage / "notebook.ipynb")
        (stage / "report.html").write_text(report_html(executed, not own), encoding="utf-8")
    return True


def _papermill(
    name: str, notebook: Any, parameters: Mapping[str, Any], stage: Path, runs: Path, watch: Watcher
) -> Any:
    import papermill
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager
    from nbclient.exceptions import DeadKernelError

    sockets = TemporaryDirectory()
    progress = stage.parent / "progress"
    told = {STAGE: str(stage), RUNS: str(runs.resolve()), PROGRESS: str(progress)}

    class OwnPython(AsyncKernelManager):
        """Start the Python that paperlib is in, whatever kernels the user has installed."""

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            if os.name == "posix":
                # A socket file, since other users of the machine can listen in on a port.
                self.transport, self.ip = "ipc", str(Path(sockets.name, "kernel"))
            # A safe path keeps a user's own numpy.py, say, from being imported in its place.
            env = os.environ | told | {"PYTHONSAFEPATH": "1"}
            env.pop("MPLBACKEND", None)
            await super().start_kernel(**options, env=env, stderr=DEVNULL)

        async def shutdown_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # After Ctrl-C, the abandoned cell's task may see the kernel go and print a traceback.
            asyncio.get_running_loop().set_exception_handler(lambda loop, context: None)
            await super().shutdown_kernel(**options)

    def on_cell_start(cell: Any, cell_index: int) -> None:
        watch(cell_index, len(notebook.cells) + bool(parameters), progress)

    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # failures are reported below
    try:
        return papermill.execute_notebook(
            notebook,
            None,
            dict(parameters),
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            start_timeout=300,
            kernel_manager_class=OwnPython,
            on_cell_start=on_cell_start,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == InputError.__name__:
            raise InputError(error.evalue) from None
        source = "\n".join(f"    {line}" for line in error.source.splitlines()[:12])
        raise BuildError(
            f"{name} failed in cell {error.cell_index + 1} (In [{error.exec_count}]):\n"
            f"{source}\n{_where(error.traceback)}{error.ename}: {error.evalue}"
        ) from None
    except DeadKernelError:
        raise BuildError(f"{name} stopped: Python died, perhaps for lack of memory.") from None
    finally:
        sockets.cleanup()


def _where(traceback: list[str]) -> str:
    """The first line of each frame, without IPython's colours."""
    from rich.text import Text

    frames = (Text.from_ansi(frame).plain.partition("\n")[0] for frame in traceback)
    return "".join(f"  {frame}\n" for frame in frames if frame.startswith(("Cell", "File")))
