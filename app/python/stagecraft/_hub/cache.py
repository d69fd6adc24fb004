"""Work that is done once for each content. Finding it again needs only the standard library."""

import contextlib
import fcntl
import hashlib
import importlib.metadata
import json
import shutil
from collections.abc import Callable
from pathlib import Path

from stagecraft._problems import Json


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def stamp(path: Path) -> list[object]:
    """Changes whenever the file does."""
    facts = path.stat()
    return [path.resolve(), facts.st_size, facts.st_ino, facts.st_mtime_ns, facts.st_ctime_ns]


def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return ""


class Cache:
    SMALL_FILE_BYTES = 16 << 20

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        sources = sorted(Path(__file__).parents[1].rglob("*.py"))
        self._makers = digest([it.read_text() for it in sources], *map(_version, ("torch", "transformers", "timm")))

    def content(self, path: Path) -> str:
        """A hash of the file. A large one is read again only when it has changed."""

        def read(_: Path | None = None) -> Json:
            summed = hashlib.sha256()
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    summed.update(block)
            return {"hash": summed.hexdigest()}

        is_small = path.stat().st_size < self.SMALL_FILE_BYTES
        return str((read() if is_small else self.once("hashes", stamp(path), read)[1])["hash"])

    def find(self, kind: str, key: object) -> tuple[Path, Json] | None:
        folder = self.folder / kind / digest(self._makers, key)
        return (
            (folder, json.loads((folder / "result.json").read_bytes())) if (folder / "result.json").is_file() else None
        )

    def once(self, kind: str, key: object, make: Callable[[Path], Json]) -> tuple[Path, Json]:
        """The folder that `make` has filled for this key, and what it returned. Processes wait for each other."""
        folder = self.folder / kind / digest(self._makers, key)
        folder.parent.mkdir(parents=True, exist_ok=True)
        result = folder / "result.json"
        with folder.with_suffix(".lock").open("w") as lock:
            with contextlib.suppress(OSError):  # where there are no locks, the executable holds a lease
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not result.is_file():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                try:
                    (folder / "result.part").write_text(json.dumps(make(folder)))
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
                (folder / "result.part").replace(result)
        return folder, json.loads(result.read_bytes())
