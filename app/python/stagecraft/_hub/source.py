"""Finds a model's files: in a folder, beside a bare config.json, or through the user's cache of the Hub."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

from stagecraft._hub.requests import announce
from stagecraft._problems import Json, first_line, refuse

WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
SMALL_FILES = (".json", ".txt", ".model", ".jinja", ".spm", ".codes", ".tiktoken")
MODEL_INPUTS = {"input_ids", "pixel_values", "input_features", "input_values"}


def _shards_in(index: Path) -> list[str]:
    return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))


@dataclass
class Source:
    name: str  # as the user gave it
    config: Path
    pretrained: bool

    @staticmethod
    def of(request: Json) -> "Source":
        return Source(request["name"], Path(request["located"]["config"]), request["located"]["pretrained"])

    @property
    def folder(self) -> Path:
        return self.config.parent

    def settings(self) -> Json:
        try:
            settings: Json = json.loads(self.config.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            refuse("bad-config", "{}: is not JSON: {}. Fix or copy it again.", self.config, first_line(error))
        return settings

    def companions(self) -> list[Path]:
        """The files of its tokenizer or image processor."""
        words = ("token", "vocab", "merges", "spiece", "sentencepiece", "chat_template", "preprocessor", ".spm", "bpe")
        named = (it for it in self.folder.iterdir() if any(word in it.name for word in words))
        return sorted(it for it in named if it.is_file() and it.suffix in SMALL_FILES)

    def weight_files(self) -> list[Path]:
        if not self.pretrained:
            return []
        first = next(self.folder / it for it in WEIGHT_FILES if (self.folder / it).is_file())
        if first.suffix != ".json":
            return [first]
        return [self.folder / it for it in _shards_in(first)]

    def takes_images(self) -> bool:
        settings = self.settings()
        return "pretrained_cfg" in settings or ("num_channels" in settings and "vocab_size" not in settings)


def tensor_names(data: Path) -> list[str]:
    """Those of a .safetensors or .npz file, if they are named after a model's inputs."""
    names = []
    if data.suffix == ".npz" and zipfile.is_zipfile(data):
        with zipfile.ZipFile(data) as archive:
            names = [it.removesuffix(".npy") for it in archive.namelist()]
    elif data.suffix == ".safetensors" and data.is_file():
        from safetensors import safe_open

        with safe_open(data, "np") as file:
            names = list(file.keys())
    return names if MODEL_INPUTS & set(names) else []


def _download(name: str, revision: str | None, with_weights: bool) -> Path:
    """Only what is needed. Without a connection, the cache answers."""
    import huggingface_hub as hub

    def fetch(patterns: list[str], revision: str | None) -> Path:
        return Path(hub.snapshot_download(name, revision=revision, allow_patterns=patterns, ignore_patterns=["*/*"]))

    try:
        folder = fetch([f"*{it}" for it in SMALL_FILES], revision)
        present = any((folder / it).is_file() for it in WEIGHT_FILES) and not any(folder.glob("*.index.json"))
        if with_weights and not present:
            announce("Downloading")
            for file in ("model.safetensors", "pytorch_model.bin"):
                index = folder / f"{file}.index.json"
                patterns = [file, *(_shards_in(index) if index.is_file() else [])]
                fetch(patterns, folder.name)
                if any(any(folder.glob(it)) for it in patterns):
                    break
    except (hub.errors.HfHubHTTPError, hub.errors.LocalEntryNotFoundError, hub.errors.HFValidationError) as error:
        refuse(
            "not-on-hub",
            "{}: is no file or folder here, and the Hugging Face Hub does not give it: {}. Check the name and the "
            "connection. For a private or gated model, run `hf auth login`.",
            *(name, first_line(error)),
        )
    return folder


def locate(request: Json) -> Json:
    name, path = request["name"], Path(request["name"])
    on_hub = not path.exists()
    folder = _download(name, request["settled"].get("revision"), request["needs_weights"]) if on_hub else path
    config = (path if path.is_file() else folder / "config.json").absolute()
    if not config.is_file():
        refuse("no-config", "{}: has no config.json, so it is no model of Transformers or timm.", name)
    pretrained = not path.is_file() and any((folder / it).is_file() for it in WEIGHT_FILES)
    if request["needs_weights"] and not pretrained and not path.is_file():
        others = [it for it in folder.iterdir() if it.suffix in (".safetensors", ".bin", ".pth", ".pt", ".gguf", ".h5")]
        if on_hub or others:
            refuse(
                "no-model-weights",
                "{}: has no model.safetensors or pytorch_model.bin. Give another model, or its config.json to start "
                "from random weights.",
                name,
            )
    source, data = Source(name, config, pretrained), request["data"]
    return {
        "config": str(config),
        "pretrained": pretrained,
        "revision": folder.name if on_hub else None,
        "needs_classes": source.takes_images() and not (data and tensor_names(Path(data))),
    }
