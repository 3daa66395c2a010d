"""Typed settings, and the `--config` and `--set` values that change them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from common.data.yaml_files import parse_yaml
from common.errors import DcaseError, choose, nearest, raise_all


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def plain(self) -> dict[str, Any]:
        """The settings as YAML and JSON hold them."""
        return self.model_dump(mode="json")


Chosen = TypeVar("Chosen", bound=Settings)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` words as a mapping; values are read as YAML."""
    values = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise DcaseError(f"--set takes KEY=VALUE, not {assignment!r}")
        values[key.strip()] = parse_yaml(text, f"--set {key}")
    return values


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested mappings as (dotted key, value) pairs."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def validated(kind: type[Chosen], values: Any, source: object) -> Chosen:
    """`values` as settings of this kind, or one error that lists every wrong value."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # A list whose only item is wrong would also be called too short.
        problems = [each for each in error.errors() if not (each["type"] == "too_short" and each["input"])]
        raise_all(str(source), list(map(_explain, problems or error.errors())))
        raise


def changed(base: Chosen, changes: Mapping[str, Any], source: object = "settings") -> Chosen:
    """A copy of `base` with nested or dotted `changes` applied."""
    values = base.plain()
    flat = dict(flatten(changes))
    for section, field in type(base).model_fields.items():
        if field.discriminator and f"{section}.kind" in flat:
            kind = str(flat.pop(f"{section}.kind"))
            values[section] = _switch_kind(values[section], kind, get_args(field.annotation))
    known = dict(flatten(values))
    # A section left empty in a YAML file changes nothing.
    flat = {
        key: value
        for key, value in flat.items()
        if value is not None or not isinstance(values.get(key), dict)
    }
    unknown = [key for key in flat if key not in known]
    raise_all(str(source), [f"unknown key {key!r}; did you mean {nearest(key, known)!r}?" for key in unknown])
    for key, value in flat.items():
        *sections, last = key.split(".")
        section_values = values
        for section in sections:
            section_values = section_values[section]
        section_values[last] = value
    return validated(type(base), values, source)


def _switch_kind(values: dict[str, Any], kind: str, options: Iterable[type[Settings]]) -> dict[str, Any]:
    """The defaults of another kind of section, keeping the values that mean the same in both."""
    if kind == values["kind"]:
        return values
    other = choose("kind", kind, {option.model_fields["kind"].default: option for option in options})
    kept = {key: values[key] for key in getattr(other, "SHARED_KEYS", ()) if values.get(key) is not None}
    return other(**kept).plain()


def _explain(problem: Any) -> str:
    steps = list(map(str, problem["loc"]))
    # Within these sections pydantic inserts the kind, which is no part of the key.
    where = ".".join(steps[:1] + steps[2:] if steps[:1] in (["features"], ["embeddings"]) else steps)
    cause = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        return f"{where} is missing"
    if problem["type"] == "extra_forbidden":
        return f"unknown key {where!r}"
    given = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r:.60})"
    return f"{where}: {cause}{given}" if where else f"{cause}{given}"
