#!/bin/sh
# The checks that scripts/test-vivid runs in its guest, where /dev/video0 is vivid's webcam.
set -eu
export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp LP_NUM_THREADS=0
cd /mnt
cp program /tmp/framelab

# Waits for a line of a file to match.
expect() {
    for _ in $(seq 300); do
        if grep -s -- "$1" "$2"; then return; fi
        sleep 1
    done
    echo "No '$1' in $2:" && cat "$2" && exit 1
}

# Waits for the recording to grow by a few frames.
expect_frames() {
    goal=$(($(cat .framelab-*.y4m | wc -c) + 50000))
    for _ in $(seq 300); do
        if [ "$(cat .framelab-*.y4m | wc -c)" -gt "$goal" ]; then return; fi
        sleep 1
    done
    echo "No frames:" && cat run.log && exit 1
}

echo "== The camera is listed with its modes, and its metadata node is not"
/tmp/framelab doctor | tee doctor.log
[ -e /dev/video1 ] && [ "$(grep -c 'webcam:' doctor.log)" = 1 ] || exit 1
expect "it works" doctor.log

echo "== Another user has no permission"
setpriv --reuid 65534 --regid 65534 --clear-groups /tmp/framelab run --headless >denied.log 2>&1 || true
expect "usermod" denied.log

echo "== A fractional rate"
printf 'format = 1\n[[pass]]\nshader = "vignette"\n' >plain.toml
set -- /tmp/framelab run --headless --scene plain.toml --schedule sync --size 160x90
"$@" --fps 12.5 --frames 30 --record fractional.y4m --json >fractional.json
expect '"fps": 12.5,' fractional.json
expect '"damaged": 0' fractional.json

echo "== A whole rate"
"$@" --fps 5 --seconds 9999 --record bars.y4m >report.log 2>run.log &
running=$!
until ls .framelab-*.y4m >/dev/null 2>&1; do kill -0 "$running" && sleep 1 || exit 1; done
expect_frames

echo "== It is busy for a second program"
/tmp/framelab run --headless >busy.log 2>&1 || true
expect "another program is using it" busy.log

echo "== Unplugged, and plugged in again"
echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind
expect "Waiting" run.log
echo vivid.0 >/sys/bus/platform/drivers/vivid/bind
expect "is back" run.log
ls /dev/video*
expect_frames

echo "== It quits with its results"
kill "$running"
wait "$running" || true
expect "frames shown" report.log
expect "interrupted" run.log
