"""YAML that holds values only."""

from pathlib import Path
from typing import Any

import yaml

from common.errors import DcaseError
from common.files import read_text

MAX_YAML_BYTES = 1 << 20
_MAX_VALUES = 100_000


def parse_yaml(text: str, name: object, *, as_text: bool = False) -> Any:
    """Parse safely. With `as_text` every scalar stays a string, so that a Dr No keeps the name."""
    loader = yaml.BaseLoader if as_text else yaml.SafeLoader
    try:
        _check_nodes(yaml.compose(text, loader), name)
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; it has no-break spaces, which must be plain ones" * ("\xa0" in text)
        raise DcaseError(f"{name}{line}: not valid YAML ({error.problem}){hint}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise DcaseError(f"{name}: not valid YAML ({str(error).splitlines()[0]})") from None


def read_yaml(path: Path, *, as_text: bool = False) -> dict[str, Any]:
    values = parse_yaml(read_text(path, MAX_YAML_BYTES), path, as_text=as_text)
    if not isinstance(values, dict | None):
        raise DcaseError(f"{path}: expected `key: value` lines")
    return values or {}


def yaml_text(values: Any) -> str:
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def _check_nodes(root: yaml.Node | None, name: object) -> None:
    """Refuse repeated keys, which would hide a value, and aliases that expand without bound."""
    waiting, seen = [root], 0
    while waiting:
        node, seen = waiting.pop(), seen + 1
        if seen + len(waiting) > _MAX_VALUES:
            raise DcaseError(f"{name}: more than {_MAX_VALUES:,} values")
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            keys = set()
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    if key.value in keys:
                        raise DcaseError(
                            f"{name}, line {key.start_mark.line + 1}: {key.value!r} is given twice"
                        )
                    keys.add(key.value)
                waiting.append(value)
