#include "absolute.h"
#include "beside.h"
#include "made.h"

enum Mode { Add, Subtract = -1 };
struct Step { bool is_on; Mode mode; };
struct Bits { int low : 3; };
template <class T> struct Pair { T both[2]; };
__constant__ unsigned amounts[2];
__device__ Pair<float> totals;

namespace ops {
template <class T> __global__ void __launch_bounds__(64) apply(T* out, Step step) {
    if (step.is_on) out[threadIdx.x] += amounts[step.mode == Add] << SHIFT;
}
template __global__ void apply<unsigned>(unsigned*, Step);
}

template <class T> __global__ void add(const T* pair, Bits bits, void*) {
    totals.both[0] += pair->both[1] + bits.low + BESIDE + ABSOLUTE + MADE;
}
template __global__ void add<Pair<float>>(const Pair<float>*, Bits, void*);

__global__ void nothing() {}
