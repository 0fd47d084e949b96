#!/bin/sh
# Runs the bundle's tests or benchmarks. It needs xz, an NVIDIA GPU with its driver, for `test` and `sanitize`
# a Hopper, and for `sanitize` the CUDA toolkit.
set -eu
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cp -R "$(dirname "$0")/." "$scratch"
cd "$scratch"
find . -name '*.xz' -exec unxz {} +

test_all() {
    for device in cuda cpu; do
        for suite in tests/*; do
            echo "== $suite on $device"
            WARPSMITH_DEVICE=$device "$suite" --quiet
        done
    done

    # Elsewhere these are reported as ignored. Here one that cannot run fails.
    echo "== the tests that need a Hopper GPU with 48 GiB"
    for suite in tests/warpsmith_kernels-*; do
        WARPSMITH_DEVICE=cuda "$suite" --quiet --ignored
    done

    echo "== a full GPU, a lost one, and stress"
    WARPSMITH_DEVICE=cuda tests/runtime_suite-cubin --quiet --ignored a_full_device
    WARPSMITH_DEVICE=cuda tests/runtime_suite-cubin --quiet --ignored a_lost_device
    WARPSMITH_DEVICE=cuda ./stress

    echo "== the same programs with the GPU, and with it hidden"
    WARPSMITH_DEVICE=cuda ./quickstart
    CUDA_VISIBLE_DEVICES='' ./quickstart
    WARPSMITH_DEVICE=cuda ./image-pipeline --output gpu.png
    CUDA_VISIBLE_DEVICES='' ./image-pipeline --output cpu.png
    cmp gpu.png cpu.png
    echo "All passed, and the demo gave the same bytes on the GPU and the CPU."
}

# cudarc opens NCCL only as libnccl.so, so PyTorch's copy gets that name.
interop() {
    nccl=$(python3 -c 'import nvidia.nccl; print(list(nvidia.nccl.__path__)[0])')
    ln -s "$nccl/lib/libnccl.so.2" libnccl.so
    LD_LIBRARY_PATH="$PWD:/usr/local/cuda/lib64:${LD_LIBRARY_PATH-}" ./cudarc-example
    python3 pytorch/check.py pytorch/kernel.so torch
}

# Tests provoke failing driver calls on purpose, so those are not reported.
sanitize() {
    for suite in tests/*-cubin; do
        echo "== $suite under compute-sanitizer"
        WARPSMITH_DEVICE=cuda compute-sanitizer --error-exitcode 1 --report-api-errors no "$@" "$suite" --quiet \
            --skip any_number_of_workers
    done
}

case "${1-}" in
test) test_all ;;
sanitize) shift && sanitize "$@" ;;
interop) interop ;;
bench-library) shift && ./library-benchmarks "$@" ;;
bench-compiler) shift && ./compiler-benchmarks "$@" ;;
bench-runtime) shift && ./runtime-benchmarks "$@" ;;
bench-cpu) shift && ./cpu-benchmarks "$@" ;;
bench) shift && ./benchmarks "$@" ;;
*) echo "usage: run.sh test | interop | sanitize [OPTION] | bench [PART] | bench-cpu [KERNEL] | bench-runtime [PART] | bench-library [PART] | bench-compiler [SET or KERNEL]" >&2 && exit 2 ;;
esac
