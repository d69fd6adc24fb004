#!/usr/bin/env bash
# torch-versions.sh [VERSION...]: builds the headless trainer against PyPI's PyTorch of each version, with the kit for GPU
# machines, and trains with it on the CPU. Called by ./run torch-versions, which sets the CUDA environment up.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
versions=("$@")
((${#versions[@]})) || versions=(2.11.0 2.16.0)

python=$PWD/.env/oracle/bin/python
"$python" tests/gpu/run.py gather
for version in "${versions[@]}"; do
  venv=$PWD/.env/torch-$version
  [[ -d $venv ]] || "$python" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet "torch==$version"
  # One folder serves all versions, since only what includes LibTorch is built again.
  "$venv/bin/python" tests/gpu/run.py build --build build/torch-versions --out "build/torch-$version" --minutes 60
  build/torch-versions/bin/stagecraft verify resnet20 --stages 2 --layer-streams 2 --batch 8 --micro-batches 2
done
