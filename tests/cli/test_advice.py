"""`sweep`, `replan`, and the problems that `plan` prints."""

import csv
import json
from pathlib import Path

import pytest
from harness import ask, assert_same_run, call, export, metrics, mlp, refusal, rows
from safetensors.torch import save_file

ESTIMATE = "resnet20 --machine a100-80gb --batch 512"


def test_each_row_of_a_sweep_is_what_plan_gives():
    swept = ask(f"sweep {ESTIMATE} --over devices=1,2,4")["rows"]
    assert [row["value"] for row in swept] == [1, 2, 4]
    for row in swept:
        plan = ask(f"plan {ESTIMATE} --devices {row['value']}")
        assert [row[key] for key in ("step_seconds", "stages")] == [plan[key] for key in ("step_seconds", "stages")]


def test_a_sweep_takes_any_setting_and_keeps_a_row_without_a_plan():
    small, large = ask(f"sweep {ESTIMATE} --devices 2 --over memory=1KB,8GiB")["rows"]
    assert "--memory" in small["error"]
    assert max(large["peak_memory_bytes"]) <= large["value"] == 8 * 2**30
    sgd, adamw = ask(f"sweep {ESTIMATE} --devices 1 --over optimizer=sgd,adamw")["rows"]
    moments = 8 * ask("inspect resnet20")["parameters"]
    assert adamw["peak_memory_bytes"][0] - sgd["peak_memory_bytes"][0] == pytest.approx(moments, rel=0.01)
    assert "Give a setting and its values" in refusal("sweep resnet20 --over device=1,2")
    assert "both given and varied" in refusal(f"sweep {ESTIMATE} --over batch=8,16")


def test_strategies_are_compared_in_each_form():
    sweep = f"sweep {ESTIMATE} --micro-batches 8 --over devices=4 --strategies planner,data-parallel,gpipe,grouped"
    swept = {row["strategy"]: row for row in ask(sweep)["rows"]}
    replicas = {name: [stage["replicas"] for stage in row["stages"]] for name, row in swept.items()}
    assert replicas.items() >= {"data-parallel": [4], "gpipe": [1, 1, 1, 1], "grouped": [2, 2]}.items()
    assert swept["gpipe"]["schedule"] == "gpipe"
    assert swept["planner"]["step_seconds"] <= min(row["step_seconds"] for row in swept.values()) * 1.001
    table = csv.DictReader(call(f"{sweep} --csv").stdout.splitlines())
    assert {it["strategy"]: float(it["step_seconds"]) for it in table} == {
        name: row["step_seconds"] for name, row in swept.items()
    }
    assert "estimates" in call(sweep).stdout


def test_plan_prints_a_poor_cut_with_a_fix_that_gains():
    poor = f"plan {ESTIMATE} --devices 2 --cut-after conv1 --micro-batches 8 --schedule 1f1b"
    plan = ask(poor)
    fixes = [it["fix"] for it in plan["problems"] if it["fix"]]
    assert min(it["step_seconds"] for it in fixes) < 0.8 * plan["step_seconds"]
    assert all(it["text"] in call(poor).stdout for it in fixes)


def test_replan_corrects_the_costs_and_keeps_the_result():
    data = rows(64, 256)
    export(mlp(8, 256), {"inputs": data["inputs"][:4]})
    save_file(data, "data.safetensors")
    train = (
        "train model.pt2 --data data.safetensors --devices 2 --cut-after 0 --batch 64 --micro-batches 4 --no-kernels"
    )
    ask(f"{train} --steps 6 --out run")
    better = ask("replan run -o better.json")
    assert better["step_seconds"] <= better["current_step_seconds"]
    assert (better["batch"], better["micro_batches"]) == (64, 4)
    profile = json.loads(Path("run/profile.json").read_text())
    assert sum(len(stage["nodes"]) for stage in better["stages"]) == len(profile["nodes"])
    resumed = ask("train better.json --resume run --steps 8")
    starts = [it for it in metrics("run") if "predicted_step_seconds" in it]
    assert [(it["step"], "replanned" in it) for it in starts] == [(1, False), (7, True)]
    if starts[1]["replanned"]:
        assert resumed["predicted_step_seconds"] == pytest.approx(better["step_seconds"], rel=1e-6)
    ask(f"{train} --steps 8 --out whole")
    assert_same_run("run", "whole", rtol=1e-4, atol=1e-6)
    Path("empty").mkdir()
    assert "empty" in refusal("replan empty")


def test_a_plan_says_why_it_won_and_how_large_a_batch_fits():
    chosen = ask(f"plan {ESTIMATE} --devices 4")
    slower = [it for it in chosen["alternatives"] if it["reason"] not in ("none", "memory")]
    rival = min(slower, key=lambda it: it["step_seconds"])
    assert f"({rival['summary']}) by {100 * (1 - chosen['step_seconds'] / rival['step_seconds']):.1f}%" in chosen["why"]

    layout = "plan resnet20 --machine t4 --devices 2 --cut-after layer2.0 --micro-batches 4 --schedule 1f1b"
    layout += " --no-recompute --replicas 1 --memory 1GiB"
    largest = ask(f"{layout} --batch 64")["largest_batch"]
    assert ask(f"{layout} --batch {largest}")["largest_batch"] == largest
    assert "--memory" in refusal(f"{layout} --batch {largest + 4}")


def test_a_run_takes_a_name_and_a_note():
    Path("run").mkdir()
    assert "run" in refusal("label run --name early")
    Path("run/status.json").write_text('{"format": "stagecraft-status", "version": 1, "state": "stopped"}')
    ask("label run --name 基线 --note first")
    assert ask("label run --note ''") == ask("label run") == {"name": "基线", "note": "", "log": ""}


def test_the_log_can_be_json_lines():
    done = call("plan resnet20 --machine t4 --batch 4 --micro-batches 5 --log-json")
    (event,) = [json.loads(line) for line in done.stderr.splitlines()]
    assert (done.returncode, event["event"]) == (2, "error")
    assert "only 4 samples" in event["text"]
