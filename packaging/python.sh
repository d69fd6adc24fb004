#!/usr/bin/env bash
# The Python that ./run gives Stagecraft for Hugging Face models. It is installed when it is first needed.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=packaging/setup.sh
source "$root/packaging/setup.sh"

mkdir -p "$root/.env"
(
  flock 9 # each process of a run asks
  cmp -s "$root/packaging/environment-oracle.txt" "$root/.env/oracle/installed.txt" ||
    echo '{"activity": "Installing PyTorch and Transformers"}' >&2
  install_environment oracle
) 9>"$root/.env/python.lock" </dev/null
exec "$root/.env/oracle/bin/python" "$@"
