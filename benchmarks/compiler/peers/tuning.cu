// The algorithms of src/kernels/tuning.

#include <stdint.h>

#include "common.h"

KERNEL(256) lattice_boltzmann(IN(float) cells, OUT(float) next, int width, int height, float omega) {
    const int dx[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, dy[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    const int opposite[] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    const float weights[] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};
    int column = GLOBAL(x), row = GLOBAL(y), plane = width * height, own = row * width + column;
    if (column >= width || row >= height) return;
    float f[9], density = 0, ux = 0, uy = 0;
#pragma unroll
    for (int q = 0; q < 9; q++) {
        int x = column - dx[q], y = row - dy[q];
        bool inside = x >= 0 && x < width && y >= 0 && y < height;
        f[q] = cells[inside ? q * plane + y * width + x : opposite[q] * plane + own];
        density += f[q], ux += dx[q] * f[q], uy += dy[q] * f[q];
    }
    ux /= density, uy /= density;
#pragma unroll
    for (int q = 0; q < 9; q++) {
        float along = dx[q] * ux + dy[q] * uy;
        float calm = weights[q] * density * (1 + 3 * along + 4.5f * along * along - 1.5f * (ux * ux + uy * uy));
        next[q * plane + own] = f[q] + omega * (calm - f[q]);
    }
}

struct Particle {
    float3 position, velocity;
};

struct Field {
    float3 electric, magnetic;
};

__device__ float3 operator+(float3 a, float3 b) { return make_float3(a.x + b.x, a.y + b.y, a.z + b.z); }
__device__ float3 operator*(float a, float3 b) { return make_float3(a * b.x, a * b.y, a * b.z); }
__device__ float dot(float3 a, float3 b) { return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z)); }
__device__ float3 cross(float3 a, float3 b) {
    return make_float3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

KERNEL(256) boris_push(IN(Particle) particles, IN(Field) fields, int side, float dt, OUT(Particle) moved, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    Particle particle = particles[i];
    float3 at = (float)side * particle.position;
    int x = min((int)at.x, side - 1), y = min((int)at.y, side - 1), z = min((int)at.z, side - 1);
    Field field = fields[(z * side + y) * side + x];
    float3 kick = 0.5f * dt * field.electric, t = 0.5f * dt * field.magnetic, before = particle.velocity + kick;
    float3 velocity = before + 2 / (1 + dot(t, t)) * cross(before + cross(before, t), t) + kick;
    moved[i] = {particle.position + dt * velocity, velocity};
}

KERNEL(256) deposit_charge(IN(float) xs, IN(float) ys, IN(float) charges, OUT(float) grid, int width, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    int column = (int)xs[i], row = (int)ys[i];
    float right = xs[i] - column, down = ys[i] - row, charge = charges[i];
    for (int dy = 0; dy < 2; dy++)
        for (int dx = 0; dx < 2; dx++)
            atomicAdd(&grid[(row + dy) * width + column + dx], charge * (dy ? down : 1 - down) * (dx ? right : 1 - right));
}

KERNEL(128) cholesky_solve(IN(float) matrices, IN(float) rights, OUT(float) solutions, int count) {
    constexpr int N = 6;
    int system = GLOBAL(x);
    if (system >= count) return;
    float lower[N][N], x[N];
#pragma unroll
    for (int i = 0; i < N; i++) {
#pragma unroll
        for (int j = 0; j <= i; j++) {
            float sum = matrices[(i * N + j) * count + system];
            for (int k = 0; k < j; k++) sum -= lower[i][k] * lower[j][k];
            lower[i][j] = i == j ? sqrtf(sum) : sum / lower[j][j];
        }
    }
#pragma unroll
    for (int i = 0; i < N; i++) {
        float sum = rights[i * count + system];
        for (int k = 0; k < i; k++) sum -= lower[i][k] * x[k];
        x[i] = sum / lower[i][i];
    }
#pragma unroll
    for (int i = N - 1; i >= 0; i--) {
        float sum = x[i];
        for (int k = i + 1; k < N; k++) sum -= lower[k][i] * x[k];
        solutions[i * count + system] = x[i] = sum / lower[i][i];
    }
}

KERNEL(256) fft(IN(float2) signals, IN(float2) twiddles, OUT(float2) spectra) {
    __shared__ float2 tile[512];
    unsigned t = threadIdx.x, start = blockIdx.x * 512;
    float2 a = signals[start + t], b = signals[start + t + 256];
#pragma unroll
    for (unsigned span = 1; span < 512; span *= 2) {
        unsigned k = t % span;
        float2 w = twiddles[k * (256 / span)], turned = make_float2(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        tile[2 * t - k] = make_float2(a.x + turned.x, a.y + turned.y);
        tile[2 * t - k + span] = make_float2(a.x - turned.x, a.y - turned.y);
        __syncthreads();
        a = tile[t], b = tile[t + 256];
        __syncthreads();
    }
    spectra[start + t] = a;
    spectra[start + t + 256] = b;
}

KERNEL(128) count_triangles(IN(unsigned) starts, IN(unsigned) targets, OUT(unsigned) counts, int n) {
    int vertex = GLOBAL(x);
    if (vertex >= n) return;
    int start = starts[vertex], end = starts[vertex + 1], found = 0;
    for (int edge = start; edge < end; edge++) {
        int other = targets[edge], i = start, j = starts[other], other_end = starts[other + 1];
        while (i < end && j < other_end) {
            unsigned a = targets[i], b = targets[j];
            if (a < b) i++;
            else if (a > b) j++;
            else found++, i++, j++;
        }
    }
    counts[vertex] = found;
}

KERNEL(256) breadth_first(IN(unsigned) starts, IN(unsigned) targets, IN(int) levels, int level, OUT(int) next, int n) {
    int vertex = GLOBAL(x);
    if (vertex >= n) return;
    int own = levels[vertex];
    if (own < 0) {
        for (int edge = starts[vertex], end = starts[vertex + 1]; edge < end; edge++) {
            if (levels[targets[edge]] == level) {
                own = level + 1;
                break;
            }
        }
    }
    next[vertex] = own;
}

KERNEL(256) resize(IN(uint8_t) image, int width, int height, float scale, OUT(float) resized, int columns, int rows) {
    int x = GLOBAL(x), y = GLOBAL(y);
    if (x >= columns || y >= rows) return;
    float sx = fminf(fmaxf(fmaf(x + 0.5f, scale, -0.5f), 0), width - 1);
    float sy = fminf(fmaxf(fmaf(y + 0.5f, scale, -0.5f), 0), height - 1);
    int left = (int)sx, top = (int)sy, right = min(left + 1, width - 1), bottom = min(top + 1, height - 1);
    float u = sx - left, v = sy - top;
    for (int k = 0; k < 3; k++) {
        float a = image[(top * width + left) * 3 + k], b = image[(top * width + right) * 3 + k];
        float c = image[(bottom * width + left) * 3 + k], d = image[(bottom * width + right) * 3 + k];
        float upper = a + u * (b - a), lower = c + u * (d - c);
        resized[(y * columns + x) * 3 + k] = (upper + v * (lower - upper)) * (1.0f / 255);
    }
}

__device__ unsigned to_byte(int value) { return min(max(value >> 8, 0), 255); }

KERNEL(256) nv12_to_rgba(IN(uint8_t) luma, IN(uint8_t) chroma, OUT(unsigned) pixels, int width, int height) {
    int x = GLOBAL(x), y = GLOBAL(y), pair = (y >> 1) * width + (x & ~1);
    if (x >= width || y >= height) return;
    int light = 298 * (luma[y * width + x] - 16) + 128, u = chroma[pair] - 128, v = chroma[pair + 1] - 128;
    unsigned r = to_byte(light + 409 * v), g = to_byte(light - 100 * u - 208 * v), b = to_byte(light + 516 * u);
    pixels[y * width + x] = r | g << 8 | b << 16 | 0xff000000u;
}

struct Sphere {
    float3 centre;
    float radius;
};

KERNEL(256) ray_cast(IN(Sphere) spheres, int count, float scale, OUT(float) shades, int width, int height) {
    int x = GLOBAL(x), y = GLOBAL(y), nearest = -1;
    if (x >= width || y >= height) return;
    float3 ray = make_float3(fmaf(x, scale, -0.5f), fmaf(y, scale, -0.3f), 1);
    ray = 1 / sqrtf(dot(ray, ray)) * ray;
    float least = INFINITY, shade = 0;
    for (int i = 0; i < count; i++) {
        Sphere sphere = spheres[i];
        float along = dot(sphere.centre, ray);
        float square = fmaf(along, along, fmaf(sphere.radius, sphere.radius, -dot(sphere.centre, sphere.centre)));
        if (square > 0) {
            float distance = along - sqrtf(square);
            if (distance < least) least = distance, nearest = i;
        }
    }
    if (nearest >= 0) shade = fmaxf(fmaf(least, -ray.y, spheres[nearest].centre.y) / spheres[nearest].radius, 0.1f);
    shades[y * width + x] = shade;
}

KERNEL(256) max_pool(IN(float) input, int side, OUT(float) output, int n) {
    int i = GLOBAL(x), pooled = (side + 1) / 2;
    if (i >= n) return;
    int x = i % pooled, y = i / pooled % pooled, plane = i / (pooled * pooled);
    float most = -INFINITY;
    for (int row = max(2 * y - 1, 0); row < min(2 * y + 2, side); row++)
        for (int column = max(2 * x - 1, 0); column < min(2 * x + 2, side); column++)
            most = fmaxf(most, input[(plane * side + row) * side + column]);
    output[i] = most;
}

KERNEL(128) quantised_linear(IN(unsigned) weights, IN(float) scales, IN(float) x, OUT(float) y, int rows, int columns) {
    int row = GLOBAL(x) / 32, lane = threadIdx.x % 32, words = columns / 8;
    if (row >= rows) return;
    float sum = 0;
    for (int word = lane; word < words; word += 32) {
        unsigned packed = weights[row * words + word];
        float part = 0;
        for (int k = 0; k < 8; k++) part += ((int)(packed >> 4 * k & 15) - 8) * x[word * 8 + k];
        sum += part * scales[(row * words + word) >> 4];
    }
    for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
    if (lane == 0) y[row] = sum;
}

__device__ long long parse(const uint8_t* text, int i, int end) {
    bool negative = i < end && text[i] == '-';
    i += negative;
    if (i == end) return INT64_MIN;
    long long value = 0;
    for (; i < end; i++) {
        unsigned digit = text[i] - '0';
        if (digit > 9) return INT64_MIN;
        value = value * 10 + digit;
    }
    return negative ? -value : value;
}

KERNEL(256) parse_integers(IN(uint8_t) text, IN(unsigned) starts, OUT(long long) numbers, int n) {
    int i = GLOBAL(x);
    if (i < n) numbers[i] = parse(text, starts[i], starts[i + 1]);
}

KERNEL(128) edit_distance(IN(uint8_t) text, IN(unsigned) starts, IN(uint8_t) query, int len, OUT(unsigned) distances, int n) {
    int word = GLOBAL(x);
    if (word >= n) return;
    unsigned row[32];
    for (int j = 0; j < 32; j++) row[j] = j;
    for (int start = starts[word], end = starts[word + 1], i = start; i < end; i++) {
        unsigned letter = text[i], diagonal = row[0];
        row[0] = i - start + 1;
        for (int j = 0; j < len; j++) {
            unsigned best = min(diagonal + (letter != query[j]), min(row[j], row[j + 1]) + 1);
            diagonal = row[j + 1];
            row[j + 1] = best;
        }
    }
    distances[word] = row[len];
}

__device__ unsigned rotate(unsigned x, int bits) { return __funnelshift_l(x, x, bits); }

__device__ void quarter_round(unsigned& a, unsigned& b, unsigned& c, unsigned& d) {
    a += b, d = rotate(d ^ a, 16), c += d, b = rotate(b ^ c, 12);
    a += b, d = rotate(d ^ a, 8), c += d, b = rotate(b ^ c, 7);
}

KERNEL(256) chacha20(IN(unsigned) key, IN(uint4) plain, OUT(uint4) cipher, int blocks) {
    int block = GLOBAL(x);
    if (block >= blocks) return;
    unsigned start[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}, s[16];
    for (int i = 0; i < 8; i++) start[4 + i] = key[i];
    start[12] = block;
    for (int i = 0; i < 16; i++) s[i] = start[i];
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 4; i++) quarter_round(s[i], s[4 + i], s[8 + i], s[12 + i]);
        for (int i = 0; i < 4; i++) quarter_round(s[i], s[4 + (i + 1) % 4], s[8 + (i + 2) % 4], s[12 + (i + 3) % 4]);
    }
    for (int i = 0; i < 16; i++) s[i] += start[i];
    for (int i = 0; i < 4; i++) {
        uint4 w = plain[block * 4 + i];
        cipher[block * 4 + i] = make_uint4(w.x ^ s[4 * i], w.y ^ s[4 * i + 1], w.z ^ s[4 * i + 2], w.w ^ s[4 * i + 3]);
    }
}

__device__ uint64_t multiply(uint64_t a, uint64_t b, uint64_t modulus, uint64_t inverse) {
    uint64_t low = a * b, reduced = __umul64hi(a, b) + __umul64hi(low * inverse, modulus) + (low != 0);
    return reduced >= modulus ? reduced - modulus : reduced;
}

KERNEL(256)
modular_power(IN(uint64_t) bases, IN(uint64_t) exponents, uint64_t modulus, uint64_t inverse, uint64_t one,
              OUT(uint64_t) powers, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    uint64_t base = bases[i], result = one;
    for (uint64_t exponent = exponents[i]; exponent; exponent >>= 1) {
        if (exponent & 1) result = multiply(result, base, modulus, inverse);
        base = multiply(base, base, modulus, inverse);
    }
    powers[i] = result;
}
