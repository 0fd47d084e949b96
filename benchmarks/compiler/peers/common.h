// The peers are written as a CUDA programmer writes them: restricted pointers, launch bounds, static shared memory,
// 32-bit indices and no bounds checks.
#pragma once

#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#define IN(T) const T* __restrict__
#define OUT(T) T* __restrict__
#define GLOBAL(axis) (blockIdx.axis * blockDim.axis + threadIdx.axis)
