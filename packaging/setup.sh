# shellcheck shell=bash
# Installs the toolchain into the checkout's .env/. Sourced by ./run, which sets `root`.
: "${root:?}"

MICROMAMBA_RELEASE=https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0
MICROMAMBA_SHA256=9496f94a8b78c536573c93d946ec9bba74bd9ff79ee55aaa4b546e30db8f511b
QCUSTOMPLOT_URL=https://www.qcustomplot.com/release/2.1.1/QCustomPlot.tar.gz
QCUSTOMPLOT_SHA512=2e49a9b3f7ab03bcd580e5f3c3ae0d5e8c57d3ccce0ceed9862cde7ea23e2f3672a963af988be60e504cb5aa50bc462e4b28acf577eae41cc6fea2802642dc19

say() { printf '\n==> %s\n' "$*" >&2; }

fail() {
  echo "error: $*" >&2
  exit 2
}

# job_count [ROOT]: within the limits of this process's control groups and their parents, in version 1 or 2. A compiler
# needs up to 2 GiB for a file that includes LibTorch.
job_count() {
  local jobs bytes _ controllers path limit period
  jobs=$(nproc) bytes=$(($(awk '/MemTotal/ {print $2}' /proc/meminfo) * 1024))
  while IFS=: read -r _ controllers path; do
    while :; do
      local group=${1:-}/sys/fs/cgroup/$controllers$path
      limit=$(cat "$group/memory.max" "$group/memory.limit_in_bytes" 2>/dev/null) || true
      [[ ! $limit =~ ^[0-9]+$ ]] || bytes=$((limit < bytes ? limit : bytes))
      read -r limit period <<<"$(cat "$group"/cpu.{max,cfs_quota_us,cfs_period_us} 2>/dev/null | xargs)"
      [[ ! $limit =~ ^[0-9]+$ ]] || jobs=$((limit < jobs * period ? (limit + period - 1) / period : jobs))
      [[ $path == */* ]] || break
      path=${path%/*}
    done
  done <"${1:-}/proc/self/cgroup"
  limit=$(((bytes + (1 << 30)) >> 31))
  echo $((limit < 1 ? 1 : limit < jobs ? limit : jobs))
}

# download URL FILE
download() {
  if command -v curl >/dev/null; then curl -fL --retry 3 -o "$2" "$1"; else wget -O "$2" "$1"; fi ||
    fail "cannot download $1. Check the network, and that curl or wget is installed."
}

package_manager() {
  local name own=$root/.env/micromamba
  for name in micromamba mamba conda; do
    command -v "$name" && return
  done
  if [[ ! -x $own ]]; then
    say "Downloading micromamba"
    download "$MICROMAMBA_RELEASE/micromamba-linux-64" "$own.part"
    sha256sum --check --status <<<"$MICROMAMBA_SHA256  $own.part" ||
      fail "the download of micromamba has changed: its checksum is not the expected one."
    chmod +x "$own.part"
    mv "$own.part" "$own"
  fi
  echo "$own"
}

# install_environment NAME: makes .env/NAME match packaging/environment-NAME.txt.
install_environment() {
  local prefix=$root/.env/$1 list=$root/packaging/environment-$1.txt manager packages
  cmp -s "$list" "$prefix/installed.txt" && return
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "Stagecraft builds on x86-64 Linux; this is $(uname -sm)."
  mkdir -p "$root/.env"
  manager=$(package_manager)
  say "Installing the $1 environment into .env/$1"
  mapfile -t packages < <(grep -v '^#' "$list")
  rm -rf "$prefix" "$root/build/$1"
  # The override lets the CUDA packages install on a machine without a driver.
  CONDA_OVERRIDE_CUDA=13.1 "$manager" create --yes --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}" >&2
  cp "$list" "$prefix/installed.txt"
}

use_environment() {
  install_environment "$1"
  export CONDA_PREFIX=$root/.env/$1
  export PATH=$CONDA_PREFIX/bin:$PATH
  export CC=$CONDA_PREFIX/bin/gcc CXX=$CONDA_PREFIX/bin/g++ CUDAHOSTCXX=$CONDA_PREFIX/bin/g++
}

# Debian's and Ubuntu's source package, through a private list and state folder.
qcustomplot_from_apt() {
  command -v apt-get >/dev/null || return
  mkdir -p lists/partial cache/archives/partial parts
  local file
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/*; do
    grep -qsE '^(deb|URIs:) .*(debian|ubuntu)' "$file" || continue
    sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"parts/$(basename "$file")"
  done
  local options=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/parts"
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${options[@]}" update || true # one unreachable source need not be the one that has it
  apt-get "${options[@]}" source --download-only qcustomplot || return
  mkdir source
  tar -xf qcustomplot_*.orig.tar.* -C source --strip-components=1 || return
  tar -xf qcustomplot_*.debian.tar.* -C source || return
  [[ -f source/debian/patches/series ]] || return 0
  while read -r file; do
    patch --silent --binary -d source -p1 <"source/debian/patches/$file" || return
  done < <(grep -vE '^(#|$)' source/debian/patches/series)
}

qcustomplot_from_upstream() {
  download "$QCUSTOMPLOT_URL" upstream.tar.gz
  sha512sum --check --status <<<"$QCUSTOMPLOT_SHA512  upstream.tar.gz" ||
    fail "$QCUSTOMPLOT_URL has changed: its checksum is not the expected one."
  rm -rf source
  mkdir source
  tar -xf upstream.tar.gz -C source --strip-components=1
}

# QCustomPlot is not on conda-forge.
fetch_qcustomplot() {
  local target=$root/.env/qcustomplot
  [[ -f $target/qcustomplot.h ]] && return
  say "Fetching QCustomPlot"
  rm -rf "$target" "$target.part"
  mkdir -p "$target.part"
  (
    cd "$target.part" || exit
    qcustomplot_from_apt || qcustomplot_from_upstream
  )
  mv "$target.part/source" "$target"
  rm -rf "$target.part"
}
