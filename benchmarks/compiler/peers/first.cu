// The algorithms of src/kernels/first.rs.

#include "common.h"

KERNEL(256) stencil_2d(IN(float) input, OUT(float) output, int width, int height) {
    int x = GLOBAL(x), y = GLOBAL(y), i = y * width + x;
    if (x >= width || y >= height) return;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        output[i] = input[i];
    } else {
        output[i] = 0.6f * input[i] + 0.1f * (input[i - 1] + input[i + 1] + input[i - width] + input[i + width]);
    }
}

KERNEL(256) stencil_3d(IN(float) input, OUT(float) output, int n) {
    int x = GLOBAL(x), y = GLOBAL(y), z = GLOBAL(z), i = (z * n + y) * n + x;
    if (x >= n || y >= n || z >= n) return;
    float value = input[i];
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1 && z > 0 && z < n - 1) {
        float around = input[i - 1] + input[i + 1] + input[i - n] + input[i + n] + input[i - n * n] + input[i + n * n];
        value = 0.4f * value + 0.1f * around;
    }
    output[i] = value;
}

KERNEL(256) n_body(IN(float4) bodies, OUT(float4) pulls, int count) {
    __shared__ float4 tile[256];
    float4 own = bodies[GLOBAL(x)], pull = {};
    for (int block = 0; block < count / 256; block++) {
        tile[threadIdx.x] = bodies[block * 256 + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < 256; j++) {
            float4 other = tile[j];
            float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
            float near = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float strength = other.w * near * near * near;
            pull.x += dx * strength;
            pull.y += dy * strength;
            pull.z += dz * strength;
        }
        __syncthreads();
    }
    pulls[GLOBAL(x)] = pull;
}

KERNEL(256) convolution(IN(float) image, IN(float) filter, OUT(float) output, int width, int height) {
    int x = GLOBAL(x), y = GLOBAL(y);
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int row = 0; row < 7; row++)
        for (int column = 0; column < 7; column++)
            sum += image[(y + row) * (width + 6) + x + column] * filter[row * 7 + column];
    output[y * width + x] = sum;
}

KERNEL(256) sparse_product(IN(unsigned) starts, IN(unsigned) columns, IN(float) values, IN(float) x, OUT(float) y) {
    int row = GLOBAL(x) / 8, lane = threadIdx.x % 8, end = starts[row + 1];
    float sum = 0;
    for (int i = starts[row] + lane; i < end; i += 8) sum += values[i] * x[columns[i]];
    for (int mask = 4; mask; mask /= 2) sum += __shfl_xor_sync(~0u, sum, mask);
    if (lane == 0) y[row] = sum;
}

__device__ float normal(float d) { return 0.5f * erfcf(-d * 0.70710678f); }

KERNEL(256)
black_scholes(IN(float) spots, IN(float) strikes, IN(float) terms, float rate, float volatility, OUT(float) calls, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float spot = spots[i], strike = strikes[i], years = terms[i], spread = volatility * sqrtf(years);
    float d = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
    calls[i] = spot * normal(d) - strike * expf(-rate * years) * normal(d - spread);
}

__device__ unsigned rotate(unsigned x, int bits) { return __funnelshift_r(x, x, bits); }

KERNEL(256) sha256(IN(uint4) messages, IN(unsigned) constants, OUT(uint4) digests) {
    int i = GLOBAL(x);
    unsigned w[16], s[8];
    for (int part = 0; part < 4; part++) {
        uint4 words = messages[i * 4 + part];
        w[part * 4] = words.x, w[part * 4 + 1] = words.y, w[part * 4 + 2] = words.z, w[part * 4 + 3] = words.w;
    }
    for (int word = 0; word < 8; word++) s[word] = constants[word];
#pragma unroll
    for (int round = 0; round < 64; round++) {
        if (round >= 16) {
            unsigned x = w[(round + 1) % 16], y = w[(round + 14) % 16];
            w[round % 16] += (rotate(x, 7) ^ rotate(x, 18) ^ (x >> 3)) + w[(round + 9) % 16] +
                             (rotate(y, 17) ^ rotate(y, 19) ^ (y >> 10));
        }
        unsigned a = s[0], b = s[1], c = s[2], d = s[3], e = s[4], f = s[5], g = s[6], h = s[7];
        unsigned first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + constants[round] +
                         w[round % 16];
        unsigned second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        s[0] = first + second, s[1] = a, s[2] = b, s[3] = c, s[4] = d + first, s[5] = e, s[6] = f, s[7] = g;
    }
    for (int word = 0; word < 8; word++) s[word] += constants[word];
    digests[i * 2] = make_uint4(s[0], s[1], s[2], s[3]);
    digests[i * 2 + 1] = make_uint4(s[4], s[5], s[6], s[7]);
}

KERNEL(256) mandelbrot(float scale, unsigned most, OUT(unsigned) steps, int width, int height) {
    int x = GLOBAL(x), y = GLOBAL(y);
    if (x >= width || y >= height) return;
    float cx = fmaf(x, scale, -2.0f), cy = fmaf(y, scale, -1.25f), zx = 0, zy = 0;
    unsigned step = 0;
    while (step < most && fmaf(zx, zx, zy * zy) <= 4.0f) {
        float next = fmaf(zx, zx, fmaf(zy, -zy, cx));
        zy = fmaf(2.0f * zx, zy, cy);
        zx = next;
        step++;
    }
    steps[y * width + x] = step;
}

struct __align__(16) Point {
    float at[16];
};

KERNEL(256) k_means(IN(Point) points, IN(Point) centres, int count, OUT(unsigned) nearest, int n) {
    int i = GLOBAL(x), best = 0;
    if (i >= n) return;
    Point point = points[i];
    float least = INFINITY;
    for (int index = 0; index < count; index++) {
        Point centre = centres[index];
        float distance = 0;
        for (int axis = 0; axis < 16; axis++)
            distance += (point.at[axis] - centre.at[axis]) * (point.at[axis] - centre.at[axis]);
        if (distance < least) least = distance, best = index;
    }
    nearest[i] = best;
}

__device__ float unit(unsigned word) { return (word >> 8) / 16777216.0f; }

KERNEL(256) monte_carlo(unsigned draws, OUT(unsigned) hits, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    unsigned count = 0;
    for (unsigned draw = 0; draw < draws; draw++) {
        uint4 c = make_uint4(draw, i, 0, 0);
        uint2 key = make_uint2(1, 2);
        for (int round = 0; round < 10; round++) {
            unsigned long long p = c.x * 0xd2511f53ull, q = c.z * 0xcd9e8d57ull;
            c = make_uint4((q >> 32) ^ c.y ^ key.x, q, (p >> 32) ^ c.w ^ key.y, p);
            key.x += 0x9e3779b9, key.y += 0xbb67ae85;
        }
        float x = unit(c.x), y = unit(c.y), z = unit(c.z), w = unit(c.w);
        count += (fmaf(x, x, y * y) < 1.0f) + (fmaf(z, z, w * w) < 1.0f);
    }
    hits[i] = count;
}

KERNEL(256) binary_search(IN(unsigned) sorted, int count, IN(unsigned) queries, OUT(unsigned) places, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    unsigned query = queries[i], low = 0, high = count;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (sorted[middle] < query) low = middle + 1;
        else high = middle;
    }
    places[i] = low;
}

KERNEL(256) gelu(IN(float) input, OUT(float) output, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float x = input[i];
    output[i] = 0.5f * x * (1.0f + tanhf(0.7978846f * (x + 0.044715f * x * x * x)));
}

KERNEL(1024) matmul(IN(float) a, IN(float) b, OUT(float) c, int n) {
    __shared__ float a_tile[32][32], b_tile[32][32];
    int tx = threadIdx.x, ty = threadIdx.y, x = GLOBAL(x), y = GLOBAL(y);
    float sum = 0;
    for (int step = 0; step < n / 32; step++) {
        a_tile[ty][tx] = a[y * n + step * 32 + tx];
        b_tile[ty][tx] = b[(step * 32 + ty) * n + x];
        __syncthreads();
        for (int k = 0; k < 32; k++) sum += a_tile[ty][k] * b_tile[k][tx];
        __syncthreads();
    }
    c[y * n + x] = sum;
}

KERNEL(512) bitonic_sort(IN(unsigned) input, OUT(unsigned) output) {
    __shared__ unsigned keys[1024];
    int t = threadIdx.x, start = blockIdx.x * 1024;
    keys[t] = input[start + t];
    keys[t + 512] = input[start + t + 512];
    for (int stage = 1; stage < 11; stage++) {
        for (int step = stage - 1; step >= 0; step--) {
            __syncthreads();
            int stride = 1 << step, low = 2 * t - (t & (stride - 1));
            unsigned a = keys[low], b = keys[low + stride];
            if ((a > b) == ((low >> stage & 1) == 0)) keys[low] = b, keys[low + stride] = a;
        }
    }
    __syncthreads();
    output[start + t] = keys[t];
    output[start + t + 512] = keys[t + 512];
}

KERNEL(256) layer_norm(IN(float) input, OUT(float) output, int columns) {
    int row = GLOBAL(x) / 32, lane = threadIdx.x % 32;
    input += row * columns, output += row * columns;
    float sum = 0, squares = 0;
    for (int i = lane; i < columns; i += 32) sum += input[i], squares += input[i] * input[i];
    for (int mask = 16; mask; mask /= 2) {
        sum += __shfl_xor_sync(~0u, sum, mask);
        squares += __shfl_xor_sync(~0u, squares, mask);
    }
    float mean = sum / columns, scale = rsqrtf(squares / columns - mean * mean + 1e-5f);
    for (int i = lane; i < columns; i += 32) output[i] = (input[i] - mean) * scale;
}

KERNEL(256) life(IN(unsigned char) cells, OUT(unsigned char) next, int width, int height) {
    int x = GLOBAL(x), y = GLOBAL(y), alive = 0;
    if (x >= width || y >= height) return;
    int rows[] = {y == 0 ? height - 1 : y - 1, y, y == height - 1 ? 0 : y + 1};
    int columns[] = {x == 0 ? width - 1 : x - 1, x, x == width - 1 ? 0 : x + 1};
    for (int row : rows)
        for (int column : columns) alive += cells[row * width + column];
    next[y * width + x] = alive == 3 || (alive == 4 && cells[y * width + x] == 1);
}
