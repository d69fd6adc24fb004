"""Megatron-LM's and torchtitan's own readers take what --export writes.

Those packages are large, so `./run frameworks` runs this, apart from the other tests.
"""

import argparse
import json
import os
import shlex
import subprocess

import pytest
from megatron.core.transformer.enums import LayerType
from megatron.core.transformer.pipeline_parallel_layer_layout import PipelineParallelLayerLayout
from megatron.training.arguments import add_megatron_arguments
from torch.distributed.pipelining.schedules import get_schedule_class
from torchtitan.config.loader import ConfigLoader


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def planned(options):
    words = [os.environ["STAGECRAFT"], "plan", *shlex.split(options), "--json"]
    return json.loads(subprocess.run(words, capture_output=True, text=True, check=True).stdout)


@pytest.mark.parametrize(
    "job",
    [
        "llama3-70b --devices 64 --batch 1024 --sequence-length 4096",
        "gpt3-175b --devices 512 --batch 1536 --schedule interleaved --precision fp16",
        "mixtral-8x7b --devices 32 --batch 256",
    ],
)
def test_megatron(job):
    plan = planned(f"{job} --framework megatron --steps 10 --export plan.sh")
    listing = ["bash", "-c", 'source plan.sh; printf "%s\\n" "${MEGATRON_ARGS[@]}"']
    words = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    read = add_megatron_arguments(argparse.ArgumentParser(allow_abbrev=False)).parse_args(words)
    rows, degree = read.pipeline_model_parallel_size, read.tensor_model_parallel_size
    assert rows * degree * plan["stages"][0]["replicas"] == plan["devices"]
    assert read.global_batch_size == plan["batch"] == read.micro_batch_size * plan["micro_batches"]
    layout = PipelineParallelLayerLayout(read.pipeline_model_parallel_layout, rows)
    layout.validate_layer_layout(read.num_layers, None)
    for index, stage in enumerate(plan["stages"]):
        assert layout.layout[index % rows][index // rows].count(LayerType.decoder) == stage["blocks"]


@pytest.mark.parametrize(
    ("name", "job"),
    [
        ("alone", "llama3-8b --devices 8 --batch 16 --stages 1 --clip-norm 1"),
        ("piped", "llama3-70b --devices 64 --batch 512 --sequence-length 4096 --stages 16 --schedule interleaved"),
    ],
)
def test_torchtitan(name, job):
    plan = planned(f"{job} --framework torchtitan --lr-schedule cosine --export {name}.py")
    config = ConfigLoader().load(["--module", name, "--config", "plan"])
    read = config.parallelism
    assert (
        read.data_parallel_shard_degree * read.tensor_parallel_degree * read.pipeline_parallel_degree == plan["devices"]
    )
    assert get_schedule_class(read.pipeline_parallel_schedule)
    assert config.training.num_tokens_per_train_step == plan["batch"] * config.training.max_context_length
    stages = read.pipeline_parallel_module_fqns_per_model_part or [
        [f"layers.{it}" for it in range(len(config.model.layers))]
    ]
    assert [sum(it.startswith("layers.") for it in stage) for stage in stages] == [
        it["blocks"] for it in plan["stages"]
    ]
    assert all(hasattr(config.model, it.partition(".")[0]) for stage in stages for it in stage)
