#!/bin/sh
# Runs the bundle's tests or benchmarks. It needs an NVIDIA GPU with its driver, and nothing else.
set -eu
cd "$(dirname "$0")"

test_all() {
    for device in cuda cpu; do
        for suite in tests/*; do
            echo "== $suite on $device"
            WARPSMITH_DEVICE=$device "$suite" --quiet
        done
    done

    echo "== the same programs with the GPU, and with it hidden"
    scratch=$(mktemp -d)
    trap 'rm -r "$scratch"' EXIT
    WARPSMITH_DEVICE=cuda ./quickstart
    CUDA_VISIBLE_DEVICES='' ./quickstart
    WARPSMITH_DEVICE=cuda ./image-pipeline --output "$scratch/gpu.png"
    CUDA_VISIBLE_DEVICES='' ./image-pipeline --output "$scratch/cpu.png"
    cmp "$scratch/gpu.png" "$scratch/cpu.png"
    echo "All passed, and the demo gave the same bytes on the GPU and the CPU."
}

case "${1-}" in
test) test_all ;;
bench) shift && ./benchmarks "$@" ;;
*) echo "usage: run.sh test | run.sh bench [PART]" >&2 && exit 2 ;;
esac
