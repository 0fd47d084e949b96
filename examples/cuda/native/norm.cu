struct Rows {
    int columns;
    float epsilon;
};

__constant__ float gain = 1;

__device__ float block_sum(float value) {
    __shared__ float sums[THREADS / 32];
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value;
    __syncthreads();
    float total = 0;
    for (float sum : sums) total += sum;
    return total;
}

// One block of THREADS threads divides one row by its root mean square. `weights` may be null, and `y` may be `x`.
template <class T> __global__ void rms_norm(const T* x, const T* weights, T* y, Rows rows) {
    x += (size_t)blockIdx.x * rows.columns;
    y += (size_t)blockIdx.x * rows.columns;
    float squares = 0;
    for (int i = threadIdx.x; i < rows.columns; i += THREADS) squares += x[i] * x[i];
    float scale = gain * rsqrtf(block_sum(squares) / rows.columns + rows.epsilon);
    for (int i = threadIdx.x; i < rows.columns; i += THREADS) y[i] = x[i] * scale * (weights ? weights[i] : 1);
}

template __global__ void rms_norm<float>(const float*, const float*, float*, Rows);
template __global__ void rms_norm<double>(const double*, const double*, double*, Rows);
