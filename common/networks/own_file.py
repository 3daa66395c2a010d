"""A network from the user's own Python file, which runs only when it is named on the command line."""

import runpy
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common.errors import DcaseError
from common.files import file_digest


@dataclass(frozen=True)
class OwnNetwork:
    path: Path
    function: str

    @classmethod
    def parse(cls, text: str) -> "OwnNetwork":
        path, _, function = text.rpartition(":")
        if not path or not function.isidentifier():
            raise DcaseError(f"--network takes FILE.py:FUNCTION, not {text!r}")
        if not Path(path).is_file():
            raise DcaseError(f"{path}: no such file")
        return cls(Path(path), function)

    def identity(self) -> dict[str, str]:
        return {"function": self.function, "sha256": file_digest(self.path)}

    def explain(self, error: Exception) -> str:
        """The error, with the last line of this file that led to it."""
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(self.path)]
        is_taken = isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "common"
        hint = "; dcasekit has a package `common`, so rename yours" * is_taken
        return f"{f'line {lines[-1]}: ' if lines else ''}{type(error).__name__}: {error}{hint}"

    def load(self) -> Callable[..., Any]:
        # As for a script, modules beside the file can be imported.
        if (folder := str(self.path.resolve().parent)) not in sys.path:
            sys.path.append(folder)
        try:
            function = runpy.run_path(str(self.path)).get(self.function)
        except Exception as error:
            raise DcaseError(f"{self.path}: {self.explain(error)}") from error
        if not callable(function):
            raise DcaseError(f"{self.path} defines no function {self.function!r}")
        return function
