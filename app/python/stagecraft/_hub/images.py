"""A model's image processor as settings for core/data, which are found by trying it."""

import itertools
from typing import Any

import numpy
import transformers
from PIL import Image

from stagecraft._hub.job import Job
from stagecraft._hub.models import read_config
from stagecraft._hub.source import Source
from stagecraft._problems import Json, refuse

# Odd sizes, at which the two ways of rounding a crop's corner differ.
TRIAL_SIZES = ((301, 407), (333, 305), (411, 300), (300, 419))
USUAL_SIDE = 224


def has_processor(source: Source) -> bool:
    return "pretrained_cfg" in source.settings() or (source.folder / "preprocessor_config.json").is_file()


def plain_processor(config: Any, recipe: Json) -> Json:
    """For a model that comes without one."""
    side = recipe["image_size"] or getattr(config, "image_size", USUAL_SIDE)
    height, width = (side, side) if isinstance(side, int) else side
    mean, deviation = ((recipe[it] or [0.5]) * 3 for it in ("mean", "std"))
    return {"size": {"height": height, "width": width}, "image_mean": mean[:3], "image_std": deviation[:3]}


def read_processor(source: Source, job: Job) -> Any:
    if job.processor:
        return transformers.ViTImageProcessor(**job.processor)
    config = read_config(source)
    if config.model_type == "timm_wrapper":
        return transformers.TimmWrapperImageProcessor(config.pretrained_cfg, config.architecture)
    return transformers.AutoImageProcessor.from_pretrained(source.folder, trust_remote_code=False)


def _prepared(image: Image.Image, shape: list[int], fit: Json) -> Any:
    """As core/data/images/resample.cpp does it."""
    height, width = fit["size"]
    if fit["keeps_aspect"]:
        short = min(image.size)
        height, width = height * image.height // short, width * image.width // short
    halved = round if fit["rounds_to_even"] else int
    top, left = halved((height - shape[0]) / 2), halved((width - shape[1]) / 2)
    resized = image.resize((width, height), Image.Resampling.BICUBIC if fit["cubic"] else Image.Resampling.BILINEAR)
    return numpy.asarray(resized.crop((left, top, left + shape[1], top + shape[0])), float).transpose(2, 0, 1) / 255


def _sizes(processor: Any, shape: list[int]) -> set[tuple[int, int]]:
    """That it may scale to before it crops."""
    size = dict(getattr(processor, "size", None) or {})
    share = getattr(processor, "data_config", {}).get("crop_pct") or getattr(processor, "crop_pct", None) or 1
    edges = {shape[0], size.get("shortest_edge") or size.get("height") or shape[0]}
    sides = {int(edge / part) for edge in edges for part in (1, share, 0.875)}
    return {(it, it) for it in sides} | {(size.get("height") or shape[0], size.get("width") or shape[1])}


def image_settings(source: Source, job: Job) -> Json:
    processor = read_processor(source, job)

    def process(image: Image.Image) -> Any:
        return processor(image, return_tensors="pt")["pixel_values"][0].double().numpy()

    black, white = (process(Image.new("RGB", (300, 300), it)) for it in ("black", "white"))
    shape = list(black.shape[1:])
    low, high = (it[:, shape[0] // 2, shape[1] // 2] for it in (black, white))
    mean, deviation = -low / (high - low), 1 / (high - low)
    draw = numpy.random.default_rng(0)
    trials = [Image.fromarray(draw.integers(0, 256, (*it, 3), numpy.uint8)) for it in TRIAL_SIZES]
    wanted = [process(it) * deviation[:, None, None] + mean[:, None, None] for it in trials]
    for size, flags in itertools.product(sorted(_sizes(processor, shape)), itertools.product((False, True), repeat=3)):
        fit = {"size": list(size), **dict(zip(("keeps_aspect", "cubic", "rounds_to_even"), flags, strict=True))}
        pairs = ((_prepared(image, shape, fit), its) for image, its in zip(trials, wanted, strict=True))
        if all(got.shape == its.shape and numpy.abs(got - its).mean() < 0.5 / 255 for got, its in pairs):
            rounded = {"mean": mean.round(6).tolist(), "std": deviation.round(6).tolist()}
            return {"shape": [3, *shape], "margin": False, **rounded, "flip": False, "fit": fit}
    refuse(
        "unusual-processor",
        "{}: its image processor does more than resize, crop and normalise. Give @data as a .safetensors file of "
        "pixel_values and labels.",
        source.name,
    )
