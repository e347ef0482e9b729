"""A notebook's parameters: their types, and the checks that papermill does not make.

Each is declared once, as `name: Type = default  # help` in the notebook's parameters cell.
"""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from paperlib.errors import InputError
from paperlib.running import catalogue


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


def _text(value: Any) -> Any:
    """papermill reads `1` as a number and `None` as nothing, though either may be a label."""
    return str(value).strip() if value is None or isinstance(value, str | int | float) else value


def _items(value: Any) -> Any:
    """`a,b`, `[a, b]` or a list. The form `["a,b", "c"]` allows a comma within an item."""
    if isinstance(value, list | tuple):
        return value
    text = str(value).strip()
    if text.startswith("[") and text.endswith("]"):
        try:
            return json.loads(text)
        except ValueError:
            text = re.sub(r"""(^|,)\s*(['"])(.*?)\2\s*(?=,|$)""", r"\1\3", text[1:-1])
    return [item.strip() for item in text.split(",") if item.strip()]


def _jobs(value: int) -> int:
    if value == 0:
        raise ValueError("Input should be a number of processes, or -1 for one on each core")
    return value


Integer = Annotated[int, BeforeValidator(_number)]
AS_INTEGER = BeforeValidator(TypeAdapter(Integer).validate_python)  # for a Literal of numbers
Real = Annotated[float, BeforeValidator(_number), Field(allow_inf_nan=False)]
Whole = Annotated[Integer, Field(ge=0, le=1_000_000)]
Count = Annotated[Integer, Field(ge=1, le=1_000_000)]
Several = Annotated[Integer, Field(ge=2, le=1_000_000)]
Draws = Annotated[Integer, Field(ge=100, le=1_000_000)]
Seed = Annotated[Integer, Field(ge=0, lt=2**31)]
Jobs = Annotated[Integer, Field(ge=-1, le=1024), AfterValidator(_jobs)]
Positive = Annotated[Real, Field(gt=0)]
NonNegative = Annotated[Real, Field(ge=0)]
Share = Annotated[Real, Field(gt=0, lt=1)]
ShareOrZero = Annotated[Real, Field(ge=0, lt=1)]
Text = Annotated[str, BeforeValidator(_text)]
Names = Annotated[list[Text], BeforeValidator(_items)]
Counts = Annotated[list[Count], BeforeValidator(_items), Field(min_length=1)]
Positives = Annotated[list[Positive], BeforeValidator(_items), Field(min_length=1)]

INPUT_FILES = ("data", "patients", "events")
TABLE_CHANGES = ("target", "positive", "drop", "categorical", "group", "patient")
LOGISTICS = ("output_dir", "n_jobs", "scheduler")  # these never change a result


class Parameter(NamedTuple):
    type: str
    default: Any
    help: str


def declared(notebook: str) -> dict[str, Parameter]:
    """The parameters as published, whatever a reader has since typed into the cell."""
    pattern = r'^# %%[^\n]*"parameters"[^\n]*\n(.*?)(?=^# %%|\Z)'
    cell = re.search(pattern, catalogue.text(notebook), re.MULTILINE | re.DOTALL)
    source = cell[1] if cell else ""
    lines = source.splitlines()
    return {
        ast.unparse(node.target): Parameter(
            ast.unparse(node.annotation),
            ast.literal_eval(node.value),
            lines[(node.end_lineno or 0) - 1].partition("  # ")[2],
        )
        for node in ast.parse(source).body
        if isinstance(node, ast.AnnAssign) and node.value
    }


def check_names(given: Iterable[str], notebook: str) -> None:
    known = list(declared(notebook))
    for name in given:
        if name not in known:
            raise InputError(
                f"{notebook} has no parameter {name}. {catalogue.suggest(name, known)}"
            )


def assigned(cell: str) -> list[str]:
    """The names that a parameters cell sets."""
    return re.findall(r"^([^\s#=:\"'][^=:\n]*?)(?:: [^=\n]+)? = ", cell, re.MULTILINE)


def converted(notebook: str, namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Each parameter's value in `namespace`, converted to its declared type or refused."""
    values = {}
    for name, parameter in declared(notebook).items():
        kind = namespace.get(parameter.type) or eval(parameter.type, globals())
        given = namespace.get(name, parameter.default)
        try:
            values[name] = TypeAdapter(kind).validate_python(given)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Value error, ")
            reason = reason.replace("Input should", "it should").partition(", unable")[0]
            raise InputError(f"{name} cannot be {given!r}: {reason}.") from None
    return values


def is_own_data(notebook: str, values: Mapping[str, Any]) -> bool:
    """Whether there is a user's file, or the paper's table has been made into another."""
    names = INPUT_FILES + TABLE_CHANGES if catalogue.ledger(notebook) else INPUT_FILES
    return any(values.get(name) for name in names)


def changed_settings(notebook: str, values: Mapping[str, Any]) -> list[str]:
    """The parameters that make this another method. A seed or more repeats do not."""
    return [
        name
        for name, parameter in declared(notebook).items()
        if name not in ("seed", *LOGISTICS)
        and not name.endswith("repeats")
        and values[name] != parameter.default
    ]
