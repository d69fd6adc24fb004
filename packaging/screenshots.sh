#!/usr/bin/env bash
# screenshots.sh [FOLDER]: takes the manual's pictures anew, into docs/images by default.
# Needs `./run build cpu`, Xvfb, xdotool and ImageMagick. The pictures show measured times, so use an idle machine.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
images=$(realpath "${1:-$root/docs/images}")
bin=$root/build/cpu/bin
home=$(mktemp -d)
run=$home/data/stagecraft/runs/resnet20-poor-cut
export XDG_CONFIG_HOME=$home/config XDG_DATA_HOME=$home/data LC_ALL=C.UTF-8 LANGUAGE=en
export QT_QPA_PLATFORM=xcb QT_SCALE_FACTOR=1.5

finish() {
  if [[ -d $run ]]; then "$bin/stagecraft" stop "$run" --wait >/dev/null 2>&1 || true; fi
  jobs -p | xargs -r kill 2>/dev/null || true
  wait
  rm -rf "$home"
}
trap finish EXIT

# await COMMAND...: until it succeeds, for five minutes at most.
await() {
  for _ in {1..1500}; do
    if "$@" >/dev/null 2>&1; then return; fi
    sleep 0.2
  done
  echo "error: gave up waiting for: $*" >&2
  exit 1
}
has_steps() { (($(wc -l <"$run/metrics.jsonl") >= $1)); }
press() { xdotool key --delay 300 "$@"; }
# Points are in a window of 1280x720.
point() { xdotool mousemove $(($1 * 3 / 2)) $(($2 * 3 / 2)); }

# open_window THEME [ARGUMENT]
open_window() {
  mkdir -p "$XDG_CONFIG_HOME/stagecraft"
  printf '[General]\ntheme=%s\n' "$1" >"$XDG_CONFIG_HOME/stagecraft/workbench.conf"
  "$bin/stagecraft-gui" -geometry 1280x720+0+0 "${@:2}" &
  workbench=$!
  await xdotool search --onlyvisible --name Stagecraft
  xdotool search --onlyvisible --name Stagecraft windowsize 1920 1080 windowmove 0 0 windowfocus --sync
}
await_plan() { await xdotool search --name "$1.* Stagecraft"; }
# capture NAME, and close the window.
capture() {
  point 30 450
  sleep 1.5
  import -window root +dither -colors 255 -strip "PNG8:$images/$1.png"
  kill "$workbench"
  wait "$workbench" || true
}

Xvfb -displayfd 3 -screen 0 1920x1080x24 -nolisten tcp -noreset 3>"$home/display" &
await test -s "$home/display"
DISPLAY=:$(<"$home/display")
export DISPLAY

open_window light
await_plan resnet20
capture workbench

open_window dark
await_plan resnet20
sleep 1
press b alt+2
capture editor

open_window light
await_plan resnet20
sleep 1
press ctrl+f
xdotool type layer2.1.conv1
press Return Escape alt+7
press Next
capture kernels

"$bin/stagecraft" plan llama3-70b --machine h100 --devices 64 --stages 8 --tensor-parallel 8 --batch 32 \
  -o "$home/llama3-70b.json" >/dev/null
open_window light "$home/llama3-70b.json"
await_plan llama3-70b
sleep 3
capture large

open_window light
await_plan resnet20
press ctrl+1
point 660 376 # the sixth lesson
xdotool click 1
await_plan Lesson
sleep 1
press period period period period period period period period
capture lesson

"$bin/stagecraft" train "$root/resources/example.json" --devices 2 --cut-after layer1.0 --micro-batches 4 \
  --steps 400 --out "$run" >/dev/null 2>&1 &
await has_steps 30
"$bin/stagecraft" pause "$run" --wait >/dev/null
paused=$(wc -l <"$run/metrics.jsonl")
open_window light "$run"
press ctrl+shift+r
sleep 4
press space
await has_steps $((2 * paused))
point 358 134 # the tab Metrics
xdotool click 1
capture runs

"$bin/stagecraft" stop "$run" --wait >/dev/null
rm -r "$run"
"$bin/stagecraft" train "$root/resources/example.json" --steps 40 --out "${run%/*}/resnet20-shapes" >/dev/null 2>&1
open_window light "${run%/*}/resnet20-shapes"
press ctrl+5
point 350 40 # Evaluate
xdotool click 1
sleep 10
capture results
