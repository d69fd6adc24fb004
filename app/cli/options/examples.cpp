#include <map>

#include "app/cli/options/options.h"

namespace stagecraft::cli {
namespace {

const std::map<std::string, std::vector<std::string>> kExamples{
    {"stagecraft",
     {"plan resnet50 --devices 4 --machine a100-80gb", "train resnet20 --stages 2 --out run", "train --help"}},
    {"inspect", {"inspect resnet18 --nodes", "inspect model.pt2 --json"}},
    {"profile", {"profile resnet18 --batch 64 -o profile.json"}},
    {"tune", {"tune resnet50 --devices 2"}},
    {"plan",
     {"plan resnet18 --stages 2 -o plan.json", "plan model.pt2 --devices 8 --machine a100-80gb --memory 40GiB"}},
    {"simulate",
     {"simulate plan.json --schedule zb-h1 --trace trace.json",
      "simulate --uniform 1,1,1,0 --devices 4 --micro-batches 8"}},
    {"sweep",
     {"sweep resnet50 --machine a100-80gb --over devices=1,2,4,8 --strategies planner,data-parallel,gpipe",
      "sweep profile.json --stages 2 --over micro-batches=2,4,8 --csv"}},
    {"replan", {"replan run -o plan.json"}},
    {"settings", {"settings", "settings --json"}},
    {"train",
     {"train resnet20 --data cifar10 --epochs 30 --lr 0.1 --momentum 0.9 --out run",
      "train model.pt2 --data ./images --stages 2 --schedule zb-h1 --out run",
      "train distilbert/distilgpt2 --data notes.txt --lora 8 --stages 2 --out run", "train --resume run --devices 4",
      "train plan.json --on lab --data /scratch/photos --out run"}},
    {"verify", {"verify plan.json", "verify model.pt2 --stages 3 --recompute"}},
    {"eval", {"eval run", "eval resnet18 --weights weights.safetensors --data ./images --image-size 224"}},
    {"predict", {"predict run --data new-photos/", "predict run --prompt 'Once upon a time' --max-new-tokens 32"}},
    {"status", {"status run --json"}},
    {"pause", {"pause run --wait"}},
    {"continue", {"continue run"}},
    {"stop", {"stop run --wait"}},
    {"doctor", {"doctor", "doctor --devices 4 --json"}},
    {"machines", {"machines", "machines a100-80gb -o machine.json"}},
    {"fetch", {"fetch run"}},
    {"label", {"label run --name baseline --note 'Without warm-up'"}},
    {"targets", {"targets add lab --host me@login.example.org", "targets test lab"}},
    {"targets add",
     {"targets add lab --host me@login.example.org --runs /scratch/me/runs", "targets add here --slurm"}},
    {"targets list", {"targets list --json"}},
    {"targets test", {"targets test lab"}},
    {"targets install", {"targets install lab --from stagecraft-headless.tar.gz"}},
    {"targets browse", {"targets browse lab /scratch"}},
    {"targets remove", {"targets remove lab"}},
    {"data", {"data list", "data get cifar10"}},
    {"data list", {"data list --json"}},
    {"data get", {"data get cifar10", "data get cifar100 --from https://mirror.example/cifar/"}},
    {"completion",
     {"completion bash > ~/.local/share/bash-completion/completions/stagecraft", "completion fish | source"}},
};

}  // namespace

void add_examples(CLI::App& command) {
  command.get_formatter()->enable_footer_formatting(false);
  const CLI::App* parent = command.get_parent();
  const std::string above = parent != nullptr && parent->get_parent() != nullptr ? parent->get_name() + " " : "";
  if (const auto examples = kExamples.find(above + command.get_name()); examples != kExamples.end())
    command.footer(fmt::format("Examples:\n  stagecraft {}", fmt::join(examples->second, "\n  stagecraft ")));
  for (CLI::App* below : command.get_subcommands({})) add_examples(*below);
}

}  // namespace stagecraft::cli
