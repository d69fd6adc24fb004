"""The time from starting a fine-tuning to its first step's end, with warm caches, against Transformers' Trainer."""

import pydoc_data.topics
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODEL, LENGTH, BATCH, ROUNDS = "distilbert/distilgpt2", 64, 8, 3
PEER = f"""
import pathlib, sys, transformers
text, out = sys.argv[1:]
ids = transformers.AutoTokenizer.from_pretrained("{MODEL}")(open(text).read()).input_ids
starts = range(0, len(ids) - {LENGTH}, {LENGTH})
rows = [dict.fromkeys(("input_ids", "labels"), ids[at : at + {LENGTH}]) for at in starts]

class Mark(transformers.TrainerCallback):
    def on_step_end(self, *args, **kwargs):
        pathlib.Path(out, "metrics.jsonl").write_text("done")

arguments = transformers.TrainingArguments(out, per_device_train_batch_size={BATCH}, report_to="none")
model = transformers.AutoModelForCausalLM.from_pretrained("{MODEL}")
transformers.Trainer(model, arguments, train_dataset=rows, callbacks=[Mark()]).train()
"""


def first_step_seconds(command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        mark, start = Path(folder, "metrics.jsonl"), time.monotonic()
        with subprocess.Popen([*command, folder], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as trainer:
            while not (mark.exists() and mark.stat().st_size):
                if trainer.poll() is not None:
                    sys.exit(f"{command[0]} ended with status {trainer.returncode} before its first step.")
                time.sleep(0.01)
            trainer.kill()
            return time.monotonic() - start


def main() -> int:
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as text:
        text.write(pydoc_data.topics.topics["specialnames"])
        text.flush()
        options = ["--data", text.name, "--sequence-length", str(LENGTH), "--batch", str(BATCH), "--out"]
        commands = [sys.argv[1], "train", MODEL, *options], [sys.executable, "-c", PEER, text.name]
        rounds = [[first_step_seconds(it) for it in commands] for _ in range(1 + ROUNDS)]
    ours, theirs = (statistics.median(it) for it in zip(*rounds[1:], strict=True))
    print(f"First step: {ours:.1f} s, Trainer {theirs:.1f} s, ratio {ours / theirs:.2f} of at most 1: ", end="")
    print("met" if ours <= theirs else "missed", f"(the round that filled the caches: {rounds[0][0]:.0f} s)")
    return int(ours > theirs)


if __name__ == "__main__":
    sys.exit(main())
