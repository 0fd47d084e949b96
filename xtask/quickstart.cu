// The kernels of examples/quickstart, for timing nvcc.

extern "C" __global__ void saxpy(float a, const float* x, float* y, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

extern "C" __global__ void __launch_bounds__(256) reverse_blocks(const unsigned* input, unsigned* output) {
    __shared__ unsigned tile[256];
    size_t t = threadIdx.x, i = (size_t)blockIdx.x * 256 + t;
    tile[t] = input[i];
    __syncthreads();
    output[i] = tile[255 - t];
}
