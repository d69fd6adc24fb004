#!/usr/bin/env bash
# lint.sh BACKEND JOBS. Called by ./run lint, which sets the environments up.
# For cpu it checks everything but what only the CUDA build compiles; for cuda, that.
set -euo pipefail
backend=$1 jobs=$2
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=$PWD/.env/lint/bin
cuda_only='^core/device/cuda/(cuda_backend|cuda_stream|gpu_handles|nccl_transport)\.cpp$'
cuda_only+='|^tests/(gpu/kernels_test|bench/cuda_kernels)\.cpp$'

files() { git ls-files --cached --others --exclude-standard "$@"; }

# tidy BUILD_FOLDER OPTIONS..., on the files named on standard input. Only GCC knows the environment's headers by itself.
tidy() {
  xargs -r -d '\n' -n 1 -P "$jobs" "$tools/clang-tidy" --quiet -p "$1" --config-file=.clang-tidy \
    --extra-arg="-isystem$CONDA_PREFIX/include" --extra-arg="-I$PWD" --extra-arg=-fno-openmp "${@:2}" \
    2> >(grep -v 'warnings\? generated' >&2)
}

if [[ $backend == cuda ]]; then
  objects=build/cuda/core/device/CMakeFiles/stagecraft_device.dir
  printf '%s\n' "$objects/Unity/unity_cuda_cxx.cxx" core/device/cuda/nccl_transport.cpp | tidy build/cuda
  exit
fi

echo "clang-format, shellcheck, ruff, layers, mypy"
files '*.cpp' '*.h' '*.cu' | xargs "$tools/clang-format" --dry-run --Werror
files '*.sh' run .ci/run | xargs "$tools/shellcheck" --external-sources
"$tools/ruff" format --check --no-cache
"$tools/ruff" check --no-cache
"$tools/python" packaging/layers.py . "$CONDA_PREFIX/include/qt6"
"$tools/mypy" --strict --cache-dir build/mypy packaging
"$tools/mypy" --config-file app/python/pyproject.toml --cache-dir build/mypy app/python
"$tools/mypy" --strict --cache-dir build/mypy tests/bench
"$tools/mypy" --strict --cache-dir build/mypy tests/calibration resources/pytorch_trainer.py
"$tools/mypy" --strict --cache-dir build/mypy tests/gpu

# A folder at a time, as it is compiled, and then the files that are compiled alone.
echo "clang-tidy"
cmake --preset cpu --log-level=WARNING >/dev/null
mapfile -t folders < <(sed -n 's|^ *"file": "\(.*/Unity/.*\)",$|\1|p' build/cpu/compile_commands.json)
mapfile -t united < <(sed -n 's|^#include "\(.*\)"$|\1|p' "${folders[@]}" | xargs -d '\n' realpath --relative-to=.)
{
  printf '%s\n' "${folders[@]}"
  files '*.cpp' | grep -vE "$cuda_only" | grep -vxFf <(printf '%s\n' "${united[@]}")
} | tidy build/cpu
# These two checks do not look into an included file. Parsing a file alone is slow, so they skip one that plainly calls
# or qualifies every name that it brings in.
cmake --preset cpu -B build/lint -DSTAGECRAFT_APART=. --log-level=WARNING >/dev/null
for file in "${united[@]}"; do
  sed -nE 's/^ *(using [a-zA-Z_:]*::(\w+);|namespace (\w+) =).*/\2\3/p' "$file" | while read -r name; do
    grep -qE "^[^/\"]*[^:.>[:alnum:]_/\"]$name(\(|<|::)" "$file" || echo "$file"
  done
done | uniq | tidy build/lint --checks='-*,misc-unused-using-decls,misc-unused-alias-decls'
