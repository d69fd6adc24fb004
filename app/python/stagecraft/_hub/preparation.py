"""Turns a model and its data into what the trainer reads: a graph, the places of its weights, and arrays of tokens."""

from pathlib import Path

from stagecraft._hub.cache import Cache, digest, stamp
from stagecraft._hub.job import Job
from stagecraft._hub.requests import announce
from stagecraft._hub.source import Source, tensor_names
from stagecraft._problems import Json
from stagecraft._text.files import find_files

# Each step imports Transformers only if the cache lacks its result.


def _study(request: Json, source: Source, cache: Cache) -> tuple[Path, Json]:
    data = Path(request["data"]) if request["data"] and not request["located"]["needs_classes"] else None
    files = find_files(data) if data and not tensor_names(data) else None
    splits = files.splits if files else {"all": [data] if data else []}
    contents = {split: [(it.suffix, cache.content(it)) for it in paths] for split, paths in splits.items()}
    recipe = {key: value for key, value in request["recipe"].items() if key != "seed"}
    model = [source.settings(), [(it.name, cache.content(it)) for it in source.companions()]]

    def make(folder: Path) -> Json:
        announce("Reading the model")
        from stagecraft._hub.study import Study

        study = Study(request)
        if not request["data"] and "inputs" in request["settled"]:
            return study.as_settled()
        if request["located"]["needs_classes"]:
            return study.of_images()
        return study.of_text(files, folder) if files else study.of_tensors(data) if data else study.without_data()

    # A run's data was first prepared with nothing settled.
    key, settled = [model, contents, recipe, request["classes"]], request["settled"].get("job")
    key += [] if request["data"] else [request["settled"].get("inputs")]
    first = cache.find("data", [*key, None])
    folder, result = first if first and first[1]["job"] == settled else cache.once("data", [*key, settled], make)
    return folder, result | {"notes": (files.notes if files else []) + result.get("notes", [])}


def _graph(source: Source, job: Job, study: Json, cache: Cache) -> Json:
    def make(folder: Path) -> Json:
        announce("Exporting")
        from stagecraft._hub.graph import export_graph

        return export_graph(source, job, study, folder)

    key = [source.settings(), job.model_key(), study["inputs"], study.get("ragged")]
    folder, facts = cache.once("graphs", key, make)
    return facts | {"graph": str(folder / "model.pt2")}


def _built_in(job: Job, study: Json) -> Json | None:
    """The same facts, if the trainer's own decoder takes these inputs. Tokenized text is padded on the right."""
    inputs = study["inputs"]
    if job.task != "causal-lm" or inputs.keys() - {"attention_mask"} != {"input_ids", "labels"}:
        return None
    kind, shape = inputs["input_ids"]
    if kind != "int64" or len(shape) != 1 or any(it != inputs["input_ids"] for it in inputs.values()):
        return None
    has_mask = "attention_mask" in inputs and not study.get("has_tokens")
    sizes = {"length": shape[0], "ragged": study.get("ragged", False), "has_mask": has_mask}
    return {"graph": "", "head": [], "notes": [], **sizes}


def starting_weights(source: Source, job: Job, seed: int, cache: Cache) -> Json:
    def make(folder: Path) -> Json:
        announce("Reading the weights")
        from stagecraft._hub.weights import place_weights

        return place_weights(source, job, seed, folder)

    files = [[it, *stamp(it)] for it in source.weight_files()]
    return cache.once("weights", [source.settings(), job.model_key(), files, seed], make)[1]


def prepare(request: Json) -> Json:
    source, cache = Source.of(request), Cache(request["cache"])
    tokens, study = _study(request, source, cache)
    job = Job.of(study["job"])
    graph = _built_in(job, study) if request["built_in"] else None
    graph = graph or _graph(source, job, study, cache)
    weights = starting_weights(source, job, request["recipe"]["seed"], cache) if request["needs_weights"] else {}
    architecture = {key: it for key, it in source.settings().items() if key != "transformers_version"}
    return {
        **{key: graph.get(key) for key in ("graph", "length", "has_mask")},
        "tokens": str(tokens) if study.get("has_tokens") else None,
        "ragged": graph["ragged"],
        "images": study.get("images"),
        "task": job.task,
        "problem": job.head.problem if job.head else None,
        "labels": job.head.labels if job.head else [],
        "weights": weights.get("places", {}),
        "head": sorted({*graph["head"], *weights.get("fresh", [])}),
        "has_new_head": bool(weights.get("fresh")),
        "fingerprint": digest(architecture, job.model_key()),
        "settled": {"job": study["job"], "revision": request["located"]["revision"]}
        | ({"inputs": study["inputs"]} if study.get("of_tensors") else {}),
        "notes": study["notes"] + graph["notes"] + weights.get("notes", []),
    }
