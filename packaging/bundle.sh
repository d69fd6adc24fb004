# shellcheck shell=bash
# Gathers the built programs and what they need of the environment into a tree that runs anywhere. Sourced by
# package.sh, which sets these.
: "${root:?}" "${build:?}" "${environment:?}"

# The tree is laid out as a PREFIX. Its lib/stagecraft, called `private` here, is laid out as the environment, whose
# libraries find each other by relative paths.

# take PATH...: copies these from the environment. Links stay links: libgomp is one to libomp, and a second copy would
# be a second OpenMP runtime.
take() {
  local path real
  for path; do
    path=$(realpath "$(dirname "$path")")/${path##*/}
    [[ $path == "$environment"/* && ! -e $private${path#"$environment"} ]] || continue
    real=$(realpath -e "$path")
    mkdir -p "$(dirname "$private${path#"$environment"}")" "$(dirname "$private${real#"$environment"}")"
    [[ -e $private${real#"$environment"} ]] || cp -RL --reflink=auto "$real" "$private${real#"$environment"}"
    [[ $real == "$path" ]] || ln -sr "$private${real#"$environment"}" "$private${path#"$environment"}"
  done
}

take_libraries_of() {
  local libraries
  mapfile -t libraries < <(ldd "$@" | sed -n 's/.* => \(\/.*\) (0x.*/\1/p' | sort -u)
  take "${libraries[@]}"
}

take_linked() {
  take "$@"
  take_libraries_of "$@"
}

# take_own PATH: a program or module of the build.
take_own() {
  take_libraries_of "$build/$1"
  install -D "$build/$1" "$private/$1"
  # shellcheck disable=SC2016 # the loader expands it
  patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$private/$1"
  [[ $1 == bin/* ]] || return 0
  mkdir -p "$tree/bin"
  ln -s "../lib/stagecraft/$1" "$tree/$1"
}

# bundle_headless TREE
bundle_headless() {
  tree=$1 private=$1/lib/stagecraft
  local lib=$environment/lib share=$1/share
  take_own bin/stagecraft
  take_own lib/libstagecraft_engine.so
  # What is loaded by name: MKL's code for each kind of processor, MPI's transports, and parts of CUDA's libraries.
  take "$lib"/libmkl_{def,mc*,avx*,vml_*}.so.* "$lib"/ucx/libuc[mt]_*.so.0 "$environment/ssl/cacert.pem"
  take_libraries_of "$lib"/ucx/libuc[mt]_*.so.0
  if [[ -e $lib/libtorch_cuda.so ]]; then
    take_linked "$lib"/lib{torch_cuda_linalg,caffe2_nvrtc}.so "$lib"/lib{cudnn*,nvrtc*}.so.*
  fi
  take_linked "$environment"/bin/{dot,mpiexec,hydra_pmi_proxy} "$lib"/graphviz/libgvplugin_{core,dot_layout}.so.?
  "$private/bin/dot" -c

  (cd "$root/app/python" && find worker.py stagecraft -name '*.py' -exec install -Dm644 {} "$private/share/stagecraft/python/{}" \;)
  install -Dm644 "$root/resources/example.json" -t "$share/stagecraft"
  install -Dm644 "$root/README.md" "$root/LICENSE" -t "$share/doc/stagecraft"
  cp -R "$root/docs" "$share/doc/stagecraft"
  mkdir -p "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
  "$tree/bin/stagecraft" completion bash >"$share/bash-completion/completions/stagecraft"
  "$tree/bin/stagecraft" completion zsh >"$share/zsh/site-functions/_stagecraft"
  "$tree/bin/stagecraft" completion fish >"$share/fish/vendor_completions.d/stagecraft.fish"
  write_notices
  check_headless
}

# The trainer loads MKL, and perhaps CUDA's libraries, so nothing beside it may be under the GPL alone.
check_headless() {
  local found
  found=$(awk -F '\t' '$3 ~ /(^|[ (])A?GPL/ && $3 !~ / OR |GCC-exception/ {print $1}' "$build/bundled.tsv")
  [[ -z $found ]] || fail "the headless package would bundle code under the GPL: $found"
  found=$(find "$private" -type f -exec readelf --version-info {} + 2>/dev/null | grep -o 'Name: GLIBC_[0-9.]*' |
    sort -uV | tail -n 1) || true
  [[ $(printf '%s\n' "$found" 'Name: GLIBC_2.28' | sort -V | tail -n 1) == *2.28 && -n $found ]] ||
    fail "the headless package would need ${found#Name: }, which is newer than RHEL 8's."
}

# Adds to the tree that bundle_headless has made.
bundle_workbench() {
  local plugins=$environment/lib/qt6/plugins desktop=$root/packaging/desktop share=$tree/share
  take_own bin/stagecraft-gui
  ln -s stagecraft-gui "$private/bin/stagecraft-askpass"
  take_linked "$plugins"/platforms/libq{xcb,wayland,offscreen}.so "$plugins"/imageformats/libq{svg,jpeg}.so \
    "$plugins"/{iconengines,platforminputcontexts,platformthemes,wayland-decoration-client,wayland-shell-integration}/*.so
  take "$environment"/fonts/{DejaVuSans,NotoSansCJKsc-VF}.ttf "$environment"/{etc/fonts/conf.d,share/X11/{xkb,locale}} \
    "$environment/share/qt6/translations/qtbase_zh_CN.qm"
  install -m644 "$desktop/qt.conf" "$private/bin"
  install -m644 "$desktop/fonts.conf" "$private/etc/fonts"
  install -Dm644 "$desktop/stagecraft.desktop" -t "$share/applications"
  install -Dm644 "$desktop/stagecraft.metainfo.xml" -t "$share/metainfo"
  install -Dm644 "$root/resources/icons/stagecraft.svg" -t "$share/icons/hicolor/scalable/apps"
  write_notices
}

# The conda packages that gave the tree a file, and those whose headers or terms apply to it all the same.
bundled_packages() {
  find "$private" -type f -printf '%P\n' | jq -Rn '[{(inputs): true}] | add' >"$build/bundled.json"
  jq -r --slurpfile taken "$build/bundled.json" '
    select(any(.files[]; $taken[0][.]) or (.name | IN("cli11", "nlohmann_json"))
           or (.name == "freetype" and $taken[0]["bin/stagecraft-gui"]))
    | [.name, .version, .license, .link.source] | @tsv' "$environment"/conda-meta/*.json
}

write_notices() {
  local folder=$tree/share/doc/stagecraft/licences name version licence source
  mkdir -p "$folder"
  cp "$root/packaging/notices.md" "$folder/README.md"
  # GCC's runtime libraries come without their texts. QCustomPlot has the same licence.
  install -m644 "$root/.env/qcustomplot/GPL.txt" "$folder/GPL-3.0.txt"
  install -m644 "$environment/share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION" "$folder/GCC-exception-3.1.txt"
  bundled_packages >"$build/bundled.tsv"
  while IFS=$'\t' read -r name version licence source; do
    [[ -d $source ]] ||
      fail "the licence of $name is no longer in the package cache. Delete $environment, and run this again."
    [[ ! -d $source/info/licenses ]] || cp -RLT "$source/info/licenses" "$folder/$name"
    echo "| $name | $version | $licence |"
  done <"$build/bundled.tsv" >>"$folder/README.md"
  chmod -R u+w,a+rX,go-w "$tree"
}
