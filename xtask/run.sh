#!/bin/sh
# Runs the bundle's tests or benchmarks. It needs an NVIDIA GPU with its driver, and for `sanitize` the CUDA toolkit.
set -eu
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cp -R "$(dirname "$0")/." "$scratch"
cd "$scratch"
gunzip -r .

test_all() {
    for device in cuda cpu; do
        for suite in tests/*; do
            echo "== $suite on $device"
            WARPSMITH_DEVICE=$device "$suite" --quiet
        done
    done

    echo "== the same programs with the GPU, and with it hidden"
    WARPSMITH_DEVICE=cuda ./quickstart
    CUDA_VISIBLE_DEVICES='' ./quickstart
    WARPSMITH_DEVICE=cuda ./image-pipeline --output gpu.png
    CUDA_VISIBLE_DEVICES='' ./image-pipeline --output cpu.png
    cmp gpu.png cpu.png
    echo "All passed, and the demo gave the same bytes on the GPU and the CPU."
}

# Tests provoke failing driver calls on purpose, so those are not reported.
sanitize() {
    for suite in tests/*-cubin; do
        echo "== $suite under compute-sanitizer"
        WARPSMITH_DEVICE=cuda compute-sanitizer --error-exitcode 1 --report-api-errors no "$@" "$suite" --quiet
    done
}

case "${1-}" in
test) test_all ;;
sanitize) shift && sanitize "$@" ;;
bench) shift && ./benchmarks "$@" ;;
*) echo "usage: run.sh test | run.sh sanitize [OPTION] | run.sh bench [PART]" >&2 && exit 2 ;;
esac
