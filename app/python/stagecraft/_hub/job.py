"""What is settled about a model and its data. A run keeps this, and it is given back to resume or use the run."""

from dataclasses import asdict, dataclass
from typing import Any

from stagecraft._problems import Json
from stagecraft._text.columns import Columns
from stagecraft._text.labels import Head


@dataclass
class Job:
    task: str  # one of --task, or "own" for the class that the config names
    head: Head | None = None
    columns: Columns | None = None
    length: int | None = None
    pad_token: int | None = None  # for a classifier whose config has none
    processor: Json | None = None  # the settings of an image processor, for a model that comes without one

    @staticmethod
    def of(json: Json) -> "Job":
        def part(kind: Any, key: str) -> Any:
            return kind(**json[key]) if json[key] else None

        return Job(**json | {"head": part(Head, "head"), "columns": part(Columns, "columns")})

    def json(self) -> Json:
        return asdict(self)

    def model_key(self) -> object:
        """All that changes the model."""
        return [self.task, self.head and (len(self.head.labels), self.head.problem, self.head.new), self.pad_token]
