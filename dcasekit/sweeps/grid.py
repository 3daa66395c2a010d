"""A sweep file, and the runs that it stands for."""

import itertools
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AliasChoices,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from common.data.clips import require_unique
from common.data.yaml_files import read_yaml
from common.errors import DcaseError, nearest
from common.features.settings import LOCATION_KEYS
from common.networks.own_file import OwnNetwork
from common.runs.plans import Request
from common.settings import Settings, flatten, validated

MAX_RUNS = 10_000


class Slurm(Settings):
    """`options` are further `sbatch` options. A job that reaches `minutes` is queued again, and resumes.

    At most `queue` jobs are submitted at a time, since clusters limit that.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    minutes: PositiveInt = 240
    cpus: PositiveInt = 2
    gpus: NonNegativeInt = 0
    memory: str | None = None
    queue: int = Field(100, ge=1, le=1000)
    setup: Annotated[
        tuple[str, ...], BeforeValidator(lambda lines: [lines] if isinstance(lines, str) else lines)
    ] = ()
    options: dict[str, str | int | bool] = Field(default_factory=dict)

    @classmethod
    def of_words(cls, values: Mapping[str, Any]) -> "Slurm":
        """With dotted keys, as on the command line."""
        flat = dict(flatten(values))
        options = {
            key.removeprefix("options."): flat.pop(key) for key in list(flat) if key.startswith("options.")
        }
        return validated(cls, flat | {"options": options}, "--slurm")


class Sweep(Settings):
    """Each of `variants` meets each combination of `grid`. Their keys are settings, `system` or `edition`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    task: str
    edition: str | None = Field(None, validation_alias=AliasChoices("edition", "dataset"))
    system: str | None = None
    data: Path | None = None
    demo: bool = False
    network: str | None = None
    final: bool = False
    evaluate: bool = True
    settings: dict[str, Any] = Field(default_factory=dict)
    variants: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    seeds: tuple[NonNegativeInt, ...] = Field((0,), min_length=1)
    folds: Literal["together", "each"] | tuple[str, ...] = "together"
    out: Path | None = None
    jobs: PositiveInt | None = None
    slurm: Slurm | None = None

    @model_validator(mode="after")
    def _is_within_reason(self) -> Self:
        runs = math.prod(map(len, self.grid.values())) * len(self.seeds) * (len(self.variants) or 1)
        if not 0 < runs <= MAX_RUNS:
            raise ValueError(f"it makes {runs:,} runs; a sweep has 1 to {MAX_RUNS:,}")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is listed twice")
        return self

    def configurations(self) -> dict[str, dict[str, Any]]:
        """By name: the variant's, then the grid's values. A bare number is named with its key."""
        found = []
        for (variant, changes), *values in itertools.product(
            (self.variants or {"": {}}).items(), *self.grid.values()
        ):
            point = dict(zip(self.grid, values, strict=True))
            words = (_word(key, value) for key, value in point.items())
            found.append(
                (" ".join(filter(None, [variant, *words])) or "default", dict(flatten(changes or {})) | point)
            )
        require_unique((folder_name(name).lower() for name, _ in found), "the sweep's configurations")
        return dict(found)

    def request(self, changes: Mapping[str, Any], seed: int, out: Path) -> Request:
        settings: dict[str, Any] = (
            dict(flatten(self.settings))
            | dict(changes)
            | ({"folds": self.folds} if isinstance(self.folds, tuple) else {})
        )
        edition = settings.pop("edition", settings.pop("dataset", self.edition))
        return Request(
            edition=edition and str(edition),
            system=settings.pop("system", self.system),
            data=self.data,
            demo=self.demo,
            out=out,
            seed=seed,
            settings=settings,
            network=OwnNetwork.parse(self.network) if self.network else None,
            final=self.final,
            evaluate=self.evaluate,
        )


def read_sweep(path: Path) -> Sweep:
    """Paths in the file count from its folder."""
    values, base = read_yaml(path), path.resolve().parent
    if unknown := [str(key) for key in values if key not in (*Sweep.model_fields, "dataset")]:
        raise DcaseError(
            f"{path}: unknown key {unknown[0]!r}; did you mean {nearest(unknown[0], Sweep.model_fields)!r}?"
        )
    sweep = validated(Sweep, values | ({"slurm": {}} if values.get("slurm", 0) is None else {}), path)

    def placed(key: str, value: Any) -> Any:
        is_path = key.rpartition(".")[2] in LOCATION_KEYS and isinstance(value, str)
        return str(base / Path(value).expanduser()) if is_path else value

    def all_placed(settings: Mapping[str, Any] | None) -> dict[str, Any]:
        return {key: placed(key, value) for key, value in flatten(settings or {})}

    return sweep.model_copy(
        update={
            "settings": all_placed(sweep.settings),
            "variants": {name: all_placed(own) for name, own in sweep.variants.items()},
            "grid": {key: [placed(key, each) for each in own] for key, own in sweep.grid.items()},
            "data": sweep.data and base / sweep.data.expanduser(),
            "out": base / (sweep.out or Path("runs", path.stem)).expanduser(),
            "network": sweep.network and str(base / sweep.network),
        }
    )


def folder_name(configuration: str) -> str:
    return re.sub(r"[^\w=+.,-]+", "_", configuration).strip("._") or "_"


def _word(key: str, value: Any) -> str:
    if key.rpartition(".")[2] in LOCATION_KEYS and isinstance(value, str):
        return Path(value).name
    if isinstance(value, str) or key == "edition":
        return str(value)
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value).lower()
    return f"{key.rpartition('.')[2]}={text}"
