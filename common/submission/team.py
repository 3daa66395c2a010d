"""The team file: who submits."""

import re
import unicodedata
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from common.data.yaml_files import read_yaml
from common.errors import DcaseError
from common.settings import Settings, validated

MAX_ABBREVIATION = 10


class Affiliation(Settings):
    abbreviation: str = Field(min_length=1)
    institute: str = Field(min_length=1)
    department: str = ""
    location: str = ""


class Author(Settings):
    lastname: str = Field(min_length=1)
    firstname: str = Field(min_length=1)
    email: str = Field(pattern="@")
    corresponding: bool = False
    affiliation: Affiliation | None = None


class Team(Settings):
    """`affiliation` serves every author who has none; `report` is relative to the team file."""

    authors: list[Author] = Field(min_length=1)
    affiliation: Affiliation | None = None
    name: str = ""
    abbreviation: str = Field("", max_length=MAX_ABBREVIATION)
    source_code: str = ""
    report: Path | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if sum(author.corresponding for author in self.authors) > 1:
            raise ValueError("only one author can be corresponding")
        if lacking := [a.lastname for a in self.authors if not (a.affiliation or self.affiliation)]:
            raise ValueError(f"no affiliation for {', '.join(lacking)}")
        return self

    @property
    def contact(self) -> Author:
        """The corresponding author: the one marked so, or else the first."""
        return next((author for author in self.authors if author.corresponding), self.authors[0])

    def label_start(self) -> str:
        """`<Lastname>_<Institute>` in the plain letters that a label allows."""
        affiliation = self.contact.affiliation or self.affiliation
        assert affiliation
        return f"{_label_part(self.contact.lastname)}_{_label_part(affiliation.abbreviation)}"

    def author_entries(self, institute_key: str) -> list[dict[str, Any]]:
        """The authors as meta.yaml lists them."""
        return [
            author.model_dump(include={"lastname", "firstname", "email"})
            | ({"corresponding": True} if author is self.contact else {})
            | {"affiliation": {key.replace("institute", institute_key): value for key, value in affiliation}}
            for author in self.authors
            if (affiliation := author.affiliation or self.affiliation)
        ]


DEMO_TEAM = Team(
    authors=[Author(lastname="Demo", firstname="Demo", email="demo@example.org")],
    affiliation=Affiliation(abbreviation="DEMO", institute="Demo"),
)


def read_team(path: Path) -> Team:
    team = validated(Team, read_yaml(path, as_text=True), path)
    return team.model_copy(update={"report": team.report and path.parent / team.report})


def _label_part(text: str) -> str:
    # Letters such as the Polish l and the Danish o do not decompose into a base and an accent.
    spelt = text.translate(
        str.maketrans("łŁøØđĐı", "lLoOdDi") | {ord("ß"): "ss", ord("æ"): "ae", ord("Æ"): "Ae"}
    )
    part = re.sub(r"[^A-Za-z0-9-]", "", unicodedata.normalize("NFKD", spelt))
    if not part:
        raise DcaseError(f"{text!r} goes into the submission's label, which needs Latin letters")
    return part
