// The algorithms of src/kernels/held_out.

#include <stdint.h>

#include "common.h"

KERNEL(128)
lennard_jones(IN(float3) atoms, IN(unsigned) counts, IN(unsigned) neighbours, float cutoff, OUT(float3) forces, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float3 own = atoms[i], sum = {};
    for (int k = 0, count = counts[i]; k < count; k++) {
        float3 other = atoms[neighbours[k * n + i]];
        float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z, square = dx * dx + dy * dy + dz * dz;
        if (square < cutoff * cutoff) {
            float inverse = 1 / square, sixth = inverse * inverse * inverse;
            float strength = 24 * inverse * sixth * (2 * sixth - 1);
            sum.x += strength * dx, sum.y += strength * dy, sum.z += strength * dz;
        }
    }
    forces[i] = sum;
}

__device__ double3 operator+(double3 a, double3 b) { return make_double3(a.x + b.x, a.y + b.y, a.z + b.z); }
__device__ double3 operator*(double a, double3 b) { return make_double3(a * b.x, a * b.y, a * b.z); }
__device__ double3 slope(double3 p) {
    return make_double3(10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0 / 3 * p.z);
}

KERNEL(64) runge_kutta(IN(double3) starts, int steps, double dt, OUT(double3) ends, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    double3 at = starts[i];
    for (int step = 0; step < steps; step++) {
        double3 a = slope(at), b = slope(at + 0.5 * dt * a), c = slope(at + 0.5 * dt * b), d = slope(at + dt * c);
        at = at + dt / 6 * (a + 2.0 * (b + c) + d);
    }
    ends[i] = at;
}

KERNEL(128)
tridiagonal(IN(float) below, IN(float) diagonal, IN(float) above, IN(float) rights, OUT(float) x, int rows, int count) {
    int system = GLOBAL(x);
    if (system >= count) return;
    float factors[64], values[64], next = 0;
    factors[0] = above[system] / diagonal[system];
    values[0] = rights[system] / diagonal[system];
    for (int row = 1; row < rows; row++) {
        int i = row * count + system;
        float scale = 1 / (diagonal[i] - below[i] * factors[row - 1]);
        factors[row] = above[i] * scale;
        values[row] = (rights[i] - below[i] * values[row - 1]) * scale;
    }
    for (int row = rows - 1; row >= 0; row--) x[row * count + system] = next = values[row] - factors[row] * next;
}

KERNEL(64) vector_times_matrix(IN(float) x, IN(float) matrix, int rows, int columns, OUT(float) y) {
    int column = GLOBAL(x);
    if (column >= columns) return;
    float sum = 0;
    for (int row = 0; row < rows; row++) sum += matrix[row * columns + column] * x[row];
    y[column] = sum;
}

KERNEL(256) kronecker(IN(float) a, IN(float) b, unsigned m, unsigned n, OUT(float) product) {
    unsigned i = GLOBAL(x), side = m * n;
    if (i >= side * side) return;
    unsigned row = i / side, column = i % side;
    product[i] = a[row / n * m + column / n] * b[row % n * n + column % n];
}

struct Edge {
    unsigned from, to, length;
};

KERNEL(256) relax_edges(IN(Edge) edges, IN(unsigned) distances, OUT(unsigned) next, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    Edge edge = edges[i];
    unsigned start = distances[edge.from], through = start + edge.length;
    if (through >= start && through < distances[edge.to]) atomicMin(&next[edge.to], through);
}

KERNEL(256) random_walks(IN(unsigned) starts, IN(unsigned) targets, int steps, OUT(unsigned) ends, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    unsigned vertex = i, random = vertex * 0x9e3779b9u | 1;
    for (int step = 0; step < steps; step++) {
        unsigned start = starts[vertex], degree = starts[vertex + 1] - start;
        if (degree == 0) break;
        random ^= random << 13, random ^= random >> 17, random ^= random << 5;
        vertex = targets[start + random % degree];
    }
    ends[i] = vertex;
}

KERNEL(256) median_filter(IN(uint8_t) image, OUT(uint8_t) filtered, int width, int height) {
    int x = GLOBAL(x), y = GLOBAL(y), window[9];
    if (x >= width || y >= height) return;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            window[3 * dy + dx + 4] = image[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
#pragma unroll
    for (int i = 0; i < 5; i++) {
#pragma unroll
        for (int j = i + 1; j < 9; j++) {
            int a = window[i], b = window[j];
            window[i] = min(a, b), window[j] = max(a, b);
        }
    }
    filtered[y * width + x] = window[4];
}

KERNEL(256) stereo_match(IN(uint8_t) left, IN(uint8_t) right, int most, OUT(uint8_t) shifts, int width, int height) {
    int x = GLOBAL(x), y = GLOBAL(y), pitch = width + 4, least = INT32_MAX, best = 0;
    if (x >= width || y >= height) return;
    for (int shift = 0; shift <= min(x, most); shift++) {
        int cost = 0;
        for (int row = 0; row < 5; row++) {
            int i = (y + row) * pitch + x;
            for (int k = 0; k < 5; k++) cost += abs(left[i + k] - right[i - shift + k]);
        }
        if (cost < least) least = cost, best = shift;
    }
    shifts[y * width + x] = best;
}

template <typename Combine>
__device__ float across_block(float value, float* scratch, Combine combine) {
    for (int mask = 16; mask; mask /= 2) value = combine(value, __shfl_xor_sync(~0u, value, mask));
    if (threadIdx.x % 32 == 0) scratch[threadIdx.x / 32] = value;
    __syncthreads();
    value = scratch[0];
    for (int warp = 1; warp < 8; warp++) value = combine(value, scratch[warp]);
    return value;
}

KERNEL(256) cross_entropy(IN(float) logits, IN(unsigned) labels, int classes, OUT(float) losses) {
    __shared__ float maxima[8], sums[8];
    int row = blockIdx.x, t = threadIdx.x;
    logits += row * classes;
    float most = -INFINITY, sum = 0;
    for (int i = t; i < classes; i += 256) most = fmaxf(most, logits[i]);
    most = across_block(most, maxima, [](float a, float b) { return fmaxf(a, b); });
    for (int i = t; i < classes; i += 256) sum += expf(logits[i] - most);
    sum = across_block(sum, sums, [](float a, float b) { return a + b; });
    if (t == 0) losses[row] = logf(sum) + most - logits[labels[row]];
}

KERNEL(256) embedding_bag(IN(float) table, IN(unsigned) starts, IN(unsigned) rows, OUT(float) means, int width, int bags) {
    int column = GLOBAL(x), bag = GLOBAL(y);
    if (column >= width || bag >= bags) return;
    int start = starts[bag], end = starts[bag + 1];
    float sum = 0;
    for (int i = start; i < end; i++) sum += table[rows[i] * width + column];
    means[bag * width + column] = sum / max(end - start, 1);
}

struct Settings {
    float rate, decay, betas[2], corrections[2];
};

KERNEL(256) adam(Settings s, IN(float) gradients, OUT(float) state, int n) {
    for (int i = GLOBAL(x); i < n; i += gridDim.x * blockDim.x) {
        float gradient = gradients[i], weight = state[i];
        float first = s.betas[0] * state[n + i] + (1 - s.betas[0]) * gradient;
        float second = s.betas[1] * state[2 * n + i] + (1 - s.betas[1]) * gradient * gradient;
        float step = first * s.corrections[0] / (sqrtf(second * s.corrections[1]) + 1e-8f);
        state[i] = weight - s.rate * (step + s.decay * weight);
        state[n + i] = first;
        state[2 * n + i] = second;
    }
}

KERNEL(256)
group_by(IN(uint16_t) groups, IN(uint16_t) days, IN(unsigned) amounts, uint16_t first, uint16_t last,
         OUT(unsigned long long) totals, int count, int n) {
    __shared__ unsigned sums[1024];
    for (int group = threadIdx.x; group < count; group += 256) sums[group] = 0;
    __syncthreads();
    for (int row = GLOBAL(x); row < n; row += gridDim.x * blockDim.x)
        if (days[row] >= first && days[row] <= last) atomicAdd(&sums[groups[row]], amounts[row]);
    __syncthreads();
    for (int group = threadIdx.x; group < count; group += 256) atomicAdd(&totals[group], (unsigned long long)sums[group]);
}

struct Fix {
    float east, north;
};

KERNEL(128) track_lengths(IN(Fix) fixes, IN(unsigned) starts, OUT(float) lengths, int n) {
    int track = GLOBAL(x);
    if (track >= n) return;
    float length = 0;
    for (int i = starts[track] + 1, end = starts[track + 1]; i < end; i++)
        length += hypotf(fixes[i].east - fixes[i - 1].east, fixes[i].north - fixes[i - 1].north);
    lengths[track] = length;
}

KERNEL(256) aes_counter(IN(unsigned) round_table, IN(unsigned) keys, OUT(uint4) stream, int blocks) {
    __shared__ unsigned table[256];
    table[threadIdx.x] = round_table[threadIdx.x];
    __syncthreads();
    int block = GLOBAL(x);
    if (block >= blocks) return;
    unsigned state[4] = {keys[0], keys[1], keys[2], keys[3] ^ block}, next[4];
#pragma unroll
    for (int round = 1; round <= 10; round++) {
        for (int column = 0; column < 4; column++) {
            next[column] = keys[4 * round + column];
            for (int row = 0; row < 4; row++) {
                unsigned entry = table[state[(column + row) % 4] >> (24 - 8 * row) & 255];
                next[column] ^= round < 10 ? __funnelshift_r(entry, entry, 8 * row) : (entry >> 8 & 255) << (24 - 8 * row);
            }
        }
        for (int column = 0; column < 4; column++) state[column] = next[column];
    }
    stream[block] = make_uint4(state[0], state[1], state[2], state[3]);
}

__constant__ const uint64_t ROUND_CONSTANTS[24] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
    0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
    0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};

__device__ uint64_t rotate(uint64_t x, int bits) { return x << bits | x >> (64 - bits); }

KERNEL(128) sha3_merkle(IN(uint64_t) children, OUT(uint64_t) parents, int n) {
    const int rotations[] = {1, 3, 6, 10, 15, 21, 28, 36, 45, 55, 2, 14, 27, 41, 56, 8, 25, 43, 62, 18, 39, 61, 20, 44};
    const int places[] = {10, 7, 11, 17, 18, 3, 5, 16, 8, 21, 24, 4, 15, 23, 19, 13, 12, 2, 20, 14, 22, 9, 6, 1};
    int node = GLOBAL(x);
    if (node >= n) return;
    uint64_t s[25] = {}, row[5];
    for (int i = 0; i < 8; i++) s[i] = children[node * 8 + i];
    s[8] = 6, s[16] = 1ull << 63;
    for (int round = 0; round < 24; round++) {
        for (int x = 0; x < 5; x++) row[x] = s[x] ^ s[5 + x] ^ s[10 + x] ^ s[15 + x] ^ s[20 + x];
#pragma unroll
        for (int i = 0; i < 25; i++) s[i] ^= row[(i + 4) % 5] ^ rotate(row[(i + 1) % 5], 1);
        uint64_t moving = s[1];
#pragma unroll
        for (int i = 0; i < 24; i++) {
            uint64_t displaced = s[places[i]];
            s[places[i]] = rotate(moving, rotations[i]);
            moving = displaced;
        }
#pragma unroll
        for (int y = 0; y < 25; y += 5) {
            for (int x = 0; x < 5; x++) row[x] = s[y + x];
            for (int x = 0; x < 5; x++) s[y + x] ^= ~row[(x + 1) % 5] & row[(x + 2) % 5];
        }
        s[0] ^= ROUND_CONSTANTS[round];
    }
    for (int i = 0; i < 4; i++) parents[node * 4 + i] = s[i];
}
