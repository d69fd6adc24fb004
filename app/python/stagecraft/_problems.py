"""Messages as data, in the syntax of core/base/diagnostic.h. The window's translations are listed from the calls."""

from typing import Any, NoReturn

Json = dict[str, Any]


class StagecraftError(Exception):
    """A model, data or a setting that cannot be used, or a run that has failed."""


class RefusalError(StagecraftError):
    def __init__(self, diagnostic: Json) -> None:
        super().__init__(diagnostic["pattern"].format(*diagnostic["values"]))
        self.diagnostic = diagnostic


def diagnose(code: str, pattern: str, *values: object) -> Json:
    return {"code": code, "pattern": pattern, "values": [str(it) for it in values]}


def refuse(code: str, pattern: str, *values: object) -> NoReturn:
    raise RefusalError(diagnose(code, pattern, *values))


def first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:400].rstrip(".")
