enum Mode { Add, Subtract = -1 };
struct Step { bool is_on; Mode mode; };
__constant__ unsigned amounts[2];

namespace ops {
template <class T> __global__ void __launch_bounds__(64) apply(T* out, Step step) {
    if (step.is_on) out[threadIdx.x] += amounts[step.mode == Add] << SHIFT;
}
template __global__ void apply<unsigned>(unsigned*, Step);
}
