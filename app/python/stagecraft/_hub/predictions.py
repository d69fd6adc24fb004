"""What a run's language model says to texts and prompts, one at a time, so that no padding enters."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from stagecraft._hub import models
from stagecraft._hub.job import Job
from stagecraft._hub.requests import reporter
from stagecraft._hub.results import trained_model
from stagecraft._hub.source import Source
from stagecraft._problems import Json, refuse
from stagecraft._text import answers
from stagecraft._text.columns import CHATS, PROMPTS, Columns, prompt_in, text_in, value_in
from stagecraft._text.files import find_files, is_table, open_text
from stagecraft._text.packing import special_ends
from stagecraft._text.samples import separator_after
from stagecraft._text.tables import Row, column_key, rows_of

# Whatever the model's generation_config.json says.
GREEDY = {"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0, "no_repeat_ngram_size": 0, "min_length": 0}


def _columns(row: Row, job: Job, given: list[str]) -> list[str]:
    """Those that were asked for, the run's, or the only one that can be meant."""
    wanted = [column_key(it) for it in given] or (job.columns.texts if job.columns else [])
    if wanted and wanted[0] in row.values:
        return wanted
    for names in ([it for it in (*CHATS, *PROMPTS) if it in row.values], list(row.values)):
        if len(names) == 1 and not given:
            return names
    refuse(
        "which-input", "{}: has the columns {}. Give the one to read as @text-column.", row.path, ", ".join(row.values)
    )


def _inputs(request: Json, job: Job) -> Iterator[Any]:
    """Each is a text, a pair of texts, a list of words or a conversation. A folder's text files are one each."""
    yield from request["prompts"]
    root = Path(request["inputs"]) if request["inputs"] else None
    for path in find_files(root, by_split=False).all if root else []:
        if not is_table(path):
            with open_text(path) as file:
                yield from [file.read()] if path != root else (it.rstrip("\n") for it in file if it.strip())
            continue
        for row in rows_of(path):
            names = _columns(row, job, request["text_column"])
            if isinstance(value := value_in(row, names[0]), list) and value:
                yield answers.messages_in(row, names[0]) if isinstance(value[0], dict) else [str(it) for it in value]
            elif job.task == "classification" and len(names) == 2:
                yield tuple(text_in(row, it) for it in names)
            else:
                yield prompt_in(row, names)


class Predictor:
    def __init__(self, request: Json, source: Source, job: Job) -> None:
        self.job, self.new_tokens = job, request["max_new_tokens"]
        self.tokenizer = models.read_tokenizer(source, job.task)
        self.device = "cuda" if request["backend"] != "cpu" and torch.cuda.is_available() else "cpu"
        self.model = trained_model(request, source, job).to(self.device)
        self.limit = models.position_limit(self.model.config, self.tokenizer)

    def __call__(self, given: Any) -> Json:
        methods = {"classification": self._classify, "token-classification": self._tag, "masked-lm": self._fill}
        return {"input": given} | methods.get(self.job.task, self._generate)(given)

    def _encoded(self, *texts: Any, **options: Any) -> Any:
        length = self.job.length if self.job.head and self.job.length else self.limit
        encoded = self.tokenizer(*texts, truncation=True, max_length=length, return_tensors="pt", **options)
        return encoded.to(self.device)

    def _logits(self, encoded: Any) -> Any:
        is_pair = self.job.columns is not None and len(self.job.columns.texts) == 2
        kept = {name: it for name, it in encoded.items() if name != "token_type_ids" or is_pair}
        return self.model(**kept).logits[0].float()

    def _best(self, logits: Any) -> Json:
        score, index = logits.softmax(-1).max(-1)
        return {"label": self.model.config.id2label[index.item()], "score": score.item()}

    def _classify(self, given: Any) -> Json:
        logits = self._logits(self._encoded(*(given if isinstance(given, tuple) else [given])))
        if self.model.config.problem_type == "regression":
            return {"values": logits.tolist()}
        if self.model.config.problem_type != "multi_label_classification":
            return self._best(logits)
        scores = {self.model.config.id2label[index]: it for index, it in enumerate(logits.sigmoid().tolist())}
        label = max(scores, key=scores.__getitem__)
        return {"label": label, "score": scores[label], "labels": [name for name, it in scores.items() if it > 0.5]}

    def _tag(self, given: Any) -> Json:
        words = given.split() if isinstance(given, str) else given
        encoded = self._encoded(words, is_split_into_words=True)
        logits, places = self._logits(encoded), encoded.word_ids()
        tagged = [{"word": it} | self._best(logits[places.index(at)]) for at, it in enumerate(words) if at in places]
        return {"words": tagged, "text": " ".join(f"{it['word']}/{it['label']}" for it in tagged)}

    def _fill(self, given: str) -> Json:
        encoded = self._encoded(given)
        tokens = encoded["input_ids"][0]
        masked = tokens == self.tokenizer.mask_token_id
        if not masked.any():
            refuse("no-mask", "'{}' has no {} to fill in. Add one.", given[:60], self.tokenizer.mask_token)
        filled = torch.where(masked, self._logits(encoded).argmax(-1), tokens)
        return {"text": self.tokenizer.decode(filled, skip_special_tokens=True)}

    def _prompt_tokens(self, given: Any) -> list[int]:
        """As the training data had them before an answer."""
        names = self.job.columns or Columns([])
        if self.job.task == "seq2seq":
            return list(self._encoded(given)["input_ids"][0].tolist())
        opening = special_ends(self.tokenizer)[0]
        if isinstance(given, list) or names.chat or (names.answer and self.tokenizer.chat_template):
            messages = given if isinstance(given, list) else [{"role": "user", "content": given}]
            asked = messages[:-1] if messages[-1]["role"] == "assistant" else messages
            given, opening = answers.rendered(self.tokenizer, asked, True, "The prompt"), []
        elif names.answer:
            given = answers.completion(given, "", separator_after(names)).text
        return opening + list(self.tokenizer(given, add_special_tokens=False)["input_ids"])

    def _generate(self, given: Any) -> Json:
        tokens = self._prompt_tokens(given)
        start = 0 if self.job.task == "seq2seq" else len(tokens)
        if not tokens or start >= self.limit:
            refuse("prompt-length", "A prompt has {} token(s). Give one of 1 to {}.", len(tokens), self.limit - 1)
        known = self.model.generation_config.eos_token_id
        ends = {*(known if isinstance(known, list) else [known]), self.tokenizer.eos_token_id} - {None}
        prompt = torch.tensor([tokens], device=self.device)
        written = self.model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=min(self.new_tokens, self.limit - start),
            **GREEDY,
            eos_token_id=sorted(ends) or None,
            pad_token_id=self.tokenizer.pad_token_id,
        )
        return {"text": self.tokenizer.decode(written[0, start:], skip_special_tokens=True)}


def predict(request: Json) -> Json:
    source, job = Source.of(request), Job.of(request["settled"]["job"])
    inputs = list(_inputs(request, job))
    if not inputs:
        refuse("no-inputs", "@data {}: has no text. Give one on each line or row.", request["inputs"])
    progress, predictor = reporter("Predicting"), Predictor(request, source, job)
    predictions: list[Json] = []
    with torch.no_grad():
        for given in inputs:
            predictions.append(predictor(given))
            progress(len(predictions) / len(inputs))
    return {"predictions": predictions}
