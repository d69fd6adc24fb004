"""Works out the task from the model and its data, and tokenizes the data for it."""

import inspect
import itertools
from pathlib import Path
from typing import Any

import numpy
from safetensors import safe_open

from stagecraft._hub import models
from stagecraft._hub.job import Job
from stagecraft._hub.requests import reporter
from stagecraft._hub.source import Source, tensor_names
from stagecraft._problems import Json, refuse
from stagecraft._text.columns import Columns, find_columns
from stagecraft._text.files import DataFiles
from stagecraft._text.labels import Head, head_for, survey
from stagecraft._text.packing import USUAL_LENGTH
from stagecraft._text.samples import Tokenizing
from stagecraft._text.tables import Row, class_names_in, rows_of


def _head_for_classes(classes: list[str], own: list[str]) -> Head:
    """The trainer matches an image's class by its exact name."""
    head, spelling = head_for(classes, own, Head.problem), {it.casefold(): it for it in classes}
    return Head(classes if head.by_number else [spelling.get(it.casefold(), it) for it in head.labels], new=head.new)


class Study:
    """Each method returns the job, and the model's inputs by name, each with its type and the shape of a sample."""

    def __init__(self, request: Json) -> None:
        self.source, self.recipe, self.request = Source.of(request), request["recipe"], request
        self.config = models.read_config(self.source)
        self.settled = Job.of(request["settled"]["job"]) if "job" in request["settled"] else None

    def of_images(self) -> Json:
        from stagecraft._hub import images

        task, classes = "image-classification", self.request["classes"]
        own = models.own_labels(self.config, self.source, task)
        job = self.settled or Job(task, _head_for_classes(classes, own) if classes else None)
        if not images.has_processor(self.source):
            job.processor = job.processor or images.plain_processor(self.config, self.recipe)
        elif self.recipe["image_size"] or self.recipe["mean"] or self.recipe["std"]:
            refuse(
                "processor-decides",
                "{}: its image processor sets @image-size, @mean and @std. Leave them out.",
                self.source.name,
            )
        settings = images.image_settings(self.source, job)
        if getattr(self.config, "num_channels", 3) != 3:
            refuse("not-rgb", "{}: does not take RGB images. Give @data as a .safetensors file.", self.source.name)
        return {"job": job.json(), "inputs": {"pixel_values": ["float32", settings["shape"]]}, "images": settings}

    def as_settled(self) -> Json:
        """Of a run that was trained on tensors."""
        return {key: self.request["settled"][key] for key in ("job", "inputs")}

    def without_data(self) -> Json:
        task = self.recipe["task"]
        if task == "auto":
            task = models.named_task(self.config) or models.language_task(self.config, self.source)
        limit = models.position_limit(self.config)
        length = self._given_length(limit) or min(limit, USUAL_LENGTH)
        names = ["input_ids"] if task.endswith("classification") else ["input_ids", "labels"]
        job = Job(task, length=length, pad_token=self._pad_token(task, 0))
        return {"job": job.json(), "inputs": {it: ["int64", [length]] for it in names}}

    def of_tensors(self, path: Path) -> Json:
        """They go to the model as they are. It gives its own loss, unless it is a plain classifier."""
        with numpy.load(path) if path.suffix == ".npz" else safe_open(path, "pt") as file:

            def read(name: str, rows: int | None) -> Any:
                if path.suffix == ".npz":
                    return file[name][:rows]
                tensor = file.get_slice(name)[:rows]
                return (tensor.float() if tensor.is_floating_point() else tensor).numpy()

            samples = {name: read(name, 1) for name in tensor_names(path)}
            labels = read("labels", None) if "labels" in samples and samples["labels"].ndim == 1 else None
        job = self.settled or self._job_for_tensors(labels, "pixel_values" in samples)
        accepted = inspect.signature(models.class_for(self.config, self.source, job.task).forward).parameters
        samples.setdefault("labels", samples.get("input_ids", numpy.int64([0])))
        if labels is not None and job.task != "own":
            del samples["labels"]
        inputs = {
            name: ["float32" if it.dtype.kind == "f" else "bool" if it.dtype.kind == "b" else "int64", it.shape[1:]]
            for name, it in samples.items()
            if name in accepted
        }
        return {"job": job.json(), "inputs": inputs, "of_tensors": True}

    def _job_for_tensors(self, labels: Any, images: bool) -> Job:
        named, task = models.named_task(self.config), self.recipe["task"]
        if task == "auto" and labels is not None and (images or named or not self.config.architectures):
            task = "image-classification" if images else "classification"
        elif task == "auto":
            task = named or ("own" if self.config.architectures else models.language_task(self.config, self.source))
        job = Job(task, pad_token=self._pad_token(task, self.config.get_text_config().to_dict().get("eos_token_id")))
        own = models.own_labels(self.config, self.source, task)
        if labels is not None and labels.dtype.kind == "f":
            job.head = Head(["value"], "regression", new=len(own) != 1)
        elif labels is not None and task != "own" and not labels.max() < len(own) <= 2 * max(2, labels.max() + 1):
            job.head = Head([str(it) for it in range(max(2, labels.max() + 1))])
        return job

    def _pad_token(self, task: str, token: Any) -> int | None:
        """A decoder classifies by the last token before the padding."""
        is_missing = task == "classification" and getattr(self.config, "pad_token_id", 0) is None
        return token if is_missing and isinstance(token, int) else None

    def _given_length(self, limit: int) -> int | None:
        length: int | None = self.recipe["sequence_length"] or (self.settled.length if self.settled else None)
        # Relative positions have no limit, whatever the tokenizer says.
        if length and length > limit and models.position_limit(self.config) < models.NO_LIMIT:
            refuse(
                "too-long", "@sequence-length is {}, but {} takes {} tokens at most.", length, self.source.name, limit
            )
        return length

    def of_text(self, files: DataFiles, folder: Path) -> Json:
        job = self._job_for_text(files)
        tokenizer = models.read_tokenizer(self.source, job.task)
        if job.task == "classification" and getattr(self.config, "pad_token_id", None) != tokenizer.pad_token_id:
            job.pad_token = tokenizer.pad_token_id
        limit = models.position_limit(self.config, tokenizer)
        parts = (job.task, job.columns, job.head, limit, self._given_length(limit), reporter("Tokenizing"))
        done = Tokenizing(files, tokenizer, *parts).write(folder)
        job.length = done.length
        inputs = {name: ["int64", shape] for name, shape in done.inputs.items()}
        ragged = {"ragged": done.ragged, "pad": tokenizer.pad_token_id, "pads_left": tokenizer.padding_side == "left"}
        return {"job": job.json(), "inputs": inputs, "has_tokens": True, "notes": done.notes, **ragged}

    def _job_for_text(self, files: DataFiles) -> Job:
        task = self.settled.task if self.settled else self.recipe["task"]
        language = models.language_task(self.config, self.source) if "classification" not in task else ""
        job = Job(task, self.settled.head if self.settled else None)
        first = None
        if files.are_tables:
            first = next(itertools.chain.from_iterable(map(rows_of, files.splits["train"])), None)
            if first is None:
                refuse("empty-table", "@data {}: has no rows below its header. Add some.", files.root)
            job.columns = self._columns(first, task, writes_text=language in ("causal-lm", "seq2seq"))
        elif self.recipe["text_column"] or self.recipe["label_column"] or self.recipe["answer_column"]:
            refuse("no-columns", "@data {}: is plain text, which has no columns. Give a table.", files.root)
        names = job.columns or Columns([])
        if first and names.label:
            tagged = isinstance(first.values[names.texts[0]], list)
            implied = "token-classification" if tagged else "classification"
        else:
            implied = language or "causal-lm"
        job.task = implied if task == "auto" else task
        self._check_task(job.task, names, files)
        if names.label and job.head is None:
            rows = itertools.chain.from_iterable(map(rows_of, files.splits["train"]))
            own = models.own_labels(self.config, self.source, job.task)
            stored = class_names_in(files.all[0], names.label)
            job.head = survey(rows, names.label, job.task == "token-classification", stored, own)
        return job

    def _columns(self, first: Row, task: str, writes_text: bool) -> Columns:
        """Other data of a run may name its columns in another way."""
        known = self.settled.columns if self.settled else None
        asked = any(self.recipe[it] for it in ("text_column", "label_column", "answer_column"))
        if known and not asked and all(it in first.values for it in (*known.texts, known.label, known.answer) if it):
            return known
        return find_columns(first, self.recipe | {"task": task}, writes_text)

    def _check_task(self, task: str, names: Columns, files: DataFiles) -> None:
        kind = "labels" if names.label else "chat" if names.chat else "answers" if names.answer else "text"
        fitting = {"causal-lm": ("text", "answers", "chat"), "masked-lm": ("text",), "seq2seq": ("answers",)}
        if kind not in fitting.get(task, ("labels",)) or task == "image-classification":
            refuse(
                "task-misfit",
                "@data {}: does not fit the task {} of {}. Classifiers take texts with labels, and seq2seq models "
                "texts with answers. Only causal models take conversations, and masked ones take plain text.",
                *(files.root, task, self.source.name),
            )
        folders = {it.parent.name for it in files.all if it.parent != files.root} - {"train", "test", "validation"}
        if kind == "text" and task == "masked-lm" and len(folders) > 1 and self.recipe["task"] == "auto":
            refuse(
                "folders-of-texts",
                "@data {}: its folders may be classes. For a classifier, give a table of texts and labels. To learn "
                "from the texts alone, give @task=masked-lm.",
                files.root,
            )
