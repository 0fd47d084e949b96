// The algorithms of src/kernels/numerics.

#include <math.h>
#include <stdint.h>

#include "common.h"

constexpr float PI = 3.14159265f;

template <typename T> __device__ T warp_sum(T value) {
#pragma unroll
    for (int mask = 16; mask > 0; mask /= 2) value += __shfl_xor_sync(0xffffffff, value, mask);
    return value;
}

template <int WARPS, typename T, typename F> __device__ T block_reduce(T value, T* scratch, F combine) {
#pragma unroll
    for (int mask = 16; mask > 0; mask /= 2) value = combine(value, __shfl_xor_sync(0xffffffff, value, mask));
    if (threadIdx.x % 32 == 0) scratch[threadIdx.x / 32] = value;
    __syncthreads();
    value = scratch[0];
#pragma unroll
    for (int warp = 1; warp < WARPS; warp++) value = combine(value, scratch[warp]);
    __syncthreads();
    return value;
}

template <int WARPS, typename T> __device__ T block_sum(T value, T* scratch) {
    return block_reduce<WARPS>(value, scratch, [](T a, T b) { return a + b; });
}

KERNEL(128) sph_density(IN(float4) particles, IN(unsigned) starts, int side, float radius, OUT(float) densities, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float4 own = particles[i];
    int cx = (int)(own.x / radius), cy = (int)(own.y / radius), cz = (int)(own.z / radius);
    float sum = 0, reach = radius * radius;
    for (int z = max(cz - 1, 0); z <= min(cz + 1, side - 1); z++) {
        for (int y = max(cy - 1, 0); y <= min(cy + 1, side - 1); y++) {
            for (int x = max(cx - 1, 0); x <= min(cx + 1, side - 1); x++) {
                int cell = (z * side + y) * side + x;
                for (int j = starts[cell], end = starts[cell + 1]; j < end; j++) {
                    float4 other = particles[j];
                    float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
                    float square = dx * dx + dy * dy + dz * dz;
                    if (square < reach) {
                        float gap = reach - square;
                        sum += other.w * (gap * gap * gap);
                    }
                }
            }
        }
    }
    float fourth = reach * reach;
    densities[i] = sum * 315 / (64 * PI * (fourth * fourth * radius));
}

struct Spring {
    double stiffness, rest;
};

__device__ double dot3(const double* a, const double* b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

KERNEL(128) angle_forces(IN(int4) angles, IN(Spring) springs, IN(double) positions, double period, OUT(double) forces,
                         int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    int4 angle = angles[i];
    int first = angle.x, middle = angle.y, last = angle.z;
    double a[3], b[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        a[axis] = positions[3 * first + axis] - positions[3 * middle + axis];
        b[axis] = positions[3 * last + axis] - positions[3 * middle + axis];
        a[axis] -= period * round(a[axis] / period);
        b[axis] -= period * round(b[axis] / period);
    }
    Spring spring = springs[angle.w];
    double aa = dot3(a, a), bb = dot3(b, b), lengths = sqrt(aa * bb);
    double c = fmin(fmax(dot3(a, b) / lengths, -1.0), 1.0), s = fmax(sqrt(1 - c * c), 1e-3);
    double strength = spring.stiffness * (acos(c) - spring.rest) / s;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        double on_first = strength * (b[axis] / lengths - c * a[axis] / aa);
        double on_last = strength * (a[axis] / lengths - c * b[axis] / bb);
        atomicAdd(&forces[3 * first + axis], on_first);
        atomicAdd(&forces[3 * last + axis], on_last);
        atomicAdd(&forces[3 * middle + axis], -on_first - on_last);
    }
}

struct Orbit {
    double axis, eccentricity, inclination, node, periapsis, mean_anomaly;
};

__device__ double2 turn(double x, double y, double angle) {
    double s, c;
    sincos(angle, &s, &c);
    return make_double2(x * c - y * s, x * s + y * c);
}

KERNEL(128) kepler_positions(IN(Orbit) orbits, double time, OUT(double3) positions, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    Orbit orbit = orbits[i];
    double a = orbit.axis, e = orbit.eccentricity, s, c;
    double mean = fmod(orbit.mean_anomaly + time / sqrt(a * a * a), 6.283185307179586);
    double anomaly = mean + e * sin(mean);
    for (int k = 0; k < 20; k++) {
        sincos(anomaly, &s, &c);
        double step = (anomaly - e * s - mean) / (1 - e * c);
        anomaly -= step;
        if (fabs(step) < 1e-12) break;
    }
    sincos(anomaly, &s, &c);
    double2 flat = turn(a * (c - e), a * sqrt(1 - e * e) * s, orbit.periapsis);
    sincos(orbit.inclination, &s, &c);
    double2 turned = turn(flat.x, flat.y * c, orbit.node);
    positions[i] = make_double3(turned.x, turned.y, flat.y * s);
}

__device__ float ramp(float x) { return fabsf(x) < 1e-6f ? 1 : x / expm1f(x); }

__device__ void relax(float& gate, float opening, float closing, float dt) {
    gate += dt * (opening * (1 - gate) - closing * gate);
}

KERNEL(256) hodgkin_huxley(IN(float) inputs, float dt, int steps, OUT(float4) neurons, int count) {
    int i = GLOBAL(x);
    if (i >= count) return;
    float4 neuron = neurons[i];
    float v = neuron.x, m = neuron.y, h = neuron.z, n = neuron.w, input = inputs[i];
    for (int step = 0; step < steps; step++) {
        relax(m, ramp(-0.1f * (v + 40)), 4 * expf(-(v + 65) / 18), dt);
        relax(h, 0.07f * expf(-0.05f * (v + 65)), 1 / (1 + expf(-0.1f * (v + 35))), dt);
        relax(n, 0.1f * ramp(-0.1f * (v + 55)), 0.125f * expf(-0.0125f * (v + 65)), dt);
        float sodium = 120 * (m * m * m) * h * (v - 50), potassium = 36 * ((n * n) * (n * n)) * (v + 77);
        v += dt * (input - sodium - potassium - 0.3f * (v + 54.4f));
    }
    neurons[i] = make_float4(v, m, h, n);
}

__device__ float uniform(unsigned site, unsigned seed) {
    unsigned bits = site * 0x9e3779b9u ^ seed;
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35u;
    return (bits >> 8) / 16777216.f;
}

KERNEL(256) ising_sweep(OUT(int8_t) spins, IN(float) chances, int n, int colour, unsigned seed) {
    int y = GLOBAL(y), z = GLOBAL(z), x = 2 * GLOBAL(x) + ((y + z + colour) & 1);
    if (x >= n || y >= n || z >= n) return;
    auto site = [n](int x, int y, int z) { return (z * n + y) * n + x; };
    int field = spins[site((x + 1) % n, y, z)] + spins[site((x + n - 1) % n, y, z)] +
                spins[site(x, (y + 1) % n, z)] + spins[site(x, (y + n - 1) % n, z)] +
                spins[site(x, y, (z + 1) % n)] + spins[site(x, y, (z + n - 1) % n)];
    int own = site(x, y, z), spin = spins[own], cost = spin * field;
    if (cost <= 0 || uniform(own, seed) < chances[cost / 2]) spins[own] = -spin;
}

struct Gas {
    float q[5];
};

struct Face {
    float3 normal;
    float area;
    int neighbour;
};

__device__ float flux(const Gas& gas, float3 n, float* out) {
    constexpr float GAMMA = 1.4f;
    float density = gas.q[0], mx = gas.q[1], my = gas.q[2], mz = gas.q[3], energy = gas.q[4];
    float speed = (mx * n.x + my * n.y + mz * n.z) / density;
    float pressure = (GAMMA - 1) * (energy - 0.5f * (mx * mx + my * my + mz * mz) / density);
    out[0] = density * speed;
    out[1] = mx * speed + pressure * n.x;
    out[2] = my * speed + pressure * n.y;
    out[3] = mz * speed + pressure * n.z;
    out[4] = (energy + pressure) * speed;
    return fabsf(speed) + sqrtf(GAMMA * pressure / density);
}

__device__ Gas reflect(Gas gas, float3 n) {
    float twice = 2 * (gas.q[1] * n.x + gas.q[2] * n.y + gas.q[3] * n.z);
    gas.q[1] -= twice * n.x, gas.q[2] -= twice * n.y, gas.q[3] -= twice * n.z;
    return gas;
}

KERNEL(128) euler_step(IN(Gas) cells, IN(Face) faces, IN(float) volumes, float dt, OUT(Gas) next, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    Gas own = cells[i];
    float outflow[5] = {};
    for (int f = 0; f < 4; f++) {
        Face face = faces[4 * i + f];
        Gas other = face.neighbour >= 0 ? cells[face.neighbour] : reflect(own, face.normal);
        float inner[5], outer[5];
        float wave = fmaxf(flux(own, face.normal, inner), flux(other, face.normal, outer));
#pragma unroll
        for (int k = 0; k < 5; k++)
            outflow[k] += 0.5f * face.area * (inner[k] + outer[k] - wave * (other.q[k] - own.q[k]));
    }
    float rate = dt / volumes[i];
#pragma unroll
    for (int k = 0; k < 5; k++) next[i].q[k] = own.q[k] - rate * outflow[k];
}

struct Put {
    double spot, strike, years, volatility;
};

KERNEL(256) american_puts(IN(Put) puts, double rate, int steps, OUT(double) prices) {
    __shared__ double values[256];
    Put put = puts[blockIdx.x];
    int node = threadIdx.x;
    double dt = put.years / steps, jump = put.volatility * sqrt(dt), up = exp(jump), growth = exp(rate * dt);
    double chance = (growth - 1 / up) / (up - 1 / up), rise = chance / growth, fall = (1 - chance) / growth;
    double spot = put.spot * exp(jump * (2.0 * node - steps)), value = fmax(put.strike - spot, 0.0);
    for (int step = steps - 1; step >= 0; step--) {
        values[node] = value;
        __syncthreads();
        if (node <= step) {
            spot *= up;
            value = fmax(rise * values[node + 1] + fall * value, put.strike - spot);
        }
        __syncthreads();
    }
    if (node == 0) prices[blockIdx.x] = value;
}

__device__ float mix(float a, float b, float share) { return a + share * (b - a); }

__device__ float sample_volume(IN(uint8_t) voxels, int side, float px, float py, float pz) {
    px = __saturatef(px) * (side - 1), py = __saturatef(py) * (side - 1), pz = __saturatef(pz) * (side - 1);
    int x = min((int)px, side - 2), y = min((int)py, side - 2), z = min((int)pz, side - 2);
    float u = px - x, v = py - y, w = pz - z;
    auto line = [&](int y, int z) {
        int start = (z * side + y) * side + x;
        return mix(voxels[start], voxels[start + 1], u);
    };
    return mix(mix(line(y, z), line(y + 1, z), v), mix(line(y, z + 1), line(y + 1, z + 1), v), w) * (1.f / 255);
}

KERNEL(256) render_volume(IN(uint8_t) voxels, int side, int samples, float opacity, OUT(float4) image, int width,
                          int height) {
    int x = GLOBAL(x), y = GLOBAL(y);
    if (x >= width || y >= height) return;
    const float eye[] = {0.5f, 0.5f, -1}, ray[] = {(x - 0.5f * width) / width, (y - 0.5f * height) / width, 0.9f};
    float near = 0, far = INFINITY;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        float a = -eye[axis] / ray[axis], b = (1 - eye[axis]) / ray[axis];
        near = fmaxf(near, fminf(a, b));
        far = fminf(far, fmaxf(a, b));
    }
    if (near >= far) {
        image[y * width + x] = make_float4(0, 0, 0, 0);
        return;
    }
    float step = (far - near) / samples, red = 0, green = 0, blue = 0, clear = 1;
    for (int sample = 0; sample < samples; sample++) {
        float t = near + (sample + 0.5f) * step;
        float density = sample_volume(voxels, side, eye[0] + t * ray[0], eye[1] + t * ray[1], eye[2] + t * ray[2]);
        float passed = expf(-opacity * density * step), share = clear * (1 - passed);
        red += share * density, green += share * (density * density), blue += share * (1 - density);
        clear *= passed;
        if (clear < 1e-4f) break;
    }
    image[y * width + x] = make_float4(red, green, blue, 1 - clear);
}

KERNEL(256) conjugate_update(double alpha, IN(double) direction, IN(double) product, OUT(double) solution,
                             OUT(double) residual, OUT(double) norm, int n) {
    __shared__ double scratch[8];
    double squares = 0;
    for (int i = GLOBAL(x); i < n; i += gridDim.x * blockDim.x) {
        solution[i] += alpha * direction[i];
        double r = residual[i] -= alpha * product[i];
        squares += r * r;
    }
    double total = block_sum<8>(squares, scratch);
    if (threadIdx.x == 0) atomicAdd(norm, total);
}

KERNEL(256) invert_matrices(IN(float) matrices, OUT(float) inverses) {
    constexpr int N = 16;
    __shared__ float tile[N][2 * N];
    int row = threadIdx.y, column = threadIdx.x, own = (blockIdx.x * N + row) * N + column;
    tile[row][column] = matrices[own];
    tile[row][N + column] = row == column;
    __syncthreads();
    for (int k = 0; k < N; k++) {
        int pivot = k;
        float largest = 0;
        for (int candidate = k; candidate < N; candidate++) {
            float size = fabsf(tile[candidate][k]);
            if (size > largest) pivot = candidate, largest = size;
        }
        int source = row == pivot ? k : row;
        float scale = 1 / tile[pivot][k], factor = tile[source][k];
        float left = tile[pivot][column] * scale, right = tile[pivot][N + column] * scale;
        if (row != k) {
            left = tile[source][column] - factor * left;
            right = tile[source][N + column] - factor * right;
        }
        __syncthreads();
        tile[row][column] = left;
        tile[row][N + column] = right;
        __syncthreads();
    }
    inverses[own] = tile[row][N + column];
}

KERNEL(256) sampled_product(IN(unsigned) starts, IN(unsigned) columns, IN(float) left, IN(float) right, int rank,
                            OUT(float) values, int rows) {
    int row = GLOBAL(x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    const float* own = left + row * rank;
    for (int entry = starts[row], end = starts[row + 1]; entry < end; entry++) {
        const float* other = right + columns[entry] * rank;
        float part = 0;
        for (int k = lane; k < rank; k += 32) part += own[k] * other[k];
        float sum = warp_sum(part);
        if (lane == 0) values[entry] = sum;
    }
}

__device__ void rotate_pair(float& x, float& y, float c, float s) {
    float first = c * x - s * y;
    y = s * x + c * y;
    x = first;
}

KERNEL(128) jacobi_eigenvalues(IN(float) matrices, int sweeps, OUT(float4) eigenvalues, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float a[4][4];
#pragma unroll
    for (int k = 0; k < 16; k++) a[k / 4][k % 4] = matrices[16 * i + k];
    for (int sweep = 0; sweep < sweeps; sweep++) {
#pragma unroll
        for (int p = 0; p < 3; p++) {
#pragma unroll
            for (int q = p + 1; q < 4; q++) {
                if (fabsf(a[p][q]) < 1e-9f) continue;
                float theta = (a[q][q] - a[p][p]) / (2 * a[p][q]);
                float t = copysignf(1.f, theta) / (fabsf(theta) + sqrtf(theta * theta + 1));
                float c = rsqrtf(t * t + 1), s = t * c;
                for (int k = 0; k < 4; k++) rotate_pair(a[k][p], a[k][q], c, s);
                for (int k = 0; k < 4; k++) rotate_pair(a[p][k], a[q][k], c, s);
            }
        }
    }
    float d[] = {a[0][0], a[1][1], a[2][2], a[3][3]};
#pragma unroll
    for (int sorted = 1; sorted < 4; sorted++) {
#pragma unroll
        for (int k = sorted - 1; k >= 0; k--) {
            if (d[k] > d[k + 1]) {
                float larger = d[k];
                d[k] = d[k + 1], d[k + 1] = larger;
            }
        }
    }
    eigenvalues[i] = make_float4(d[0], d[1], d[2], d[3]);
}

KERNEL(128) gram_schmidt(IN(float) vectors, OUT(float) bases, int sets) {
    int set = GLOBAL(x) / 32, lane = threadIdx.x % 32;
    if (set >= sets) return;
    float own[8];
#pragma unroll
    for (int k = 0; k < 8; k++) own[k] = vectors[(set * 8 + k) * 32 + lane];
#pragma unroll
    for (int k = 0; k < 8; k++) {
        float unit = own[k] / sqrtf(warp_sum(own[k] * own[k]));
#pragma unroll
        for (int later = k + 1; later < 8; later++) own[later] -= warp_sum(unit * own[later]) * unit;
        bases[(set * 8 + k) * 32 + lane] = unit;
    }
}

struct Biquad {
    float b[3], a[2];
};

KERNEL(128) biquad_cascade(IN(Biquad) filters, IN(float) input, OUT(float) output, int channels, int len) {
    int channel = GLOBAL(x);
    if (channel >= channels) return;
    Biquad sections[4];
    float states[4][2] = {};
#pragma unroll
    for (int k = 0; k < 4; k++) sections[k] = filters[4 * channel + k];
    for (int time = 0; time < len; time++) {
        float x = input[time * channels + channel];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const Biquad& section = sections[k];
            float y = section.b[0] * x + states[k][0];
            states[k][0] = section.b[1] * x - section.a[0] * y + states[k][1];
            states[k][1] = section.b[2] * x - section.a[1] * y;
            x = y;
        }
        output[time * channels + channel] = x;
    }
}

KERNEL(256) back_project(IN(float) sinogram, IN(float2) directions, int angles, int detectors, OUT(float) image,
                         int side) {
    int column = GLOBAL(x), row = GLOBAL(y);
    if (column >= side || row >= side) return;
    float centre = 0.5f * (side - 1), middle = 0.5f * (detectors - 1), x = column - centre, y = row - centre, sum = 0;
    for (int angle = 0; angle < angles; angle++) {
        const float* projection = sinogram + angle * detectors;
        float2 direction = directions[angle];
        float place = x * direction.x + y * direction.y + middle;
        if (place >= 0 && place < detectors - 1) {
            int bin = (int)place;
            float share = place - bin;
            sum += (1 - share) * projection[bin] + share * projection[bin + 1];
        }
    }
    image[row * side + column] = sum * PI / angles;
}

KERNEL(128) paged_attention(IN(float) queries, IN(float) keys, IN(float) values, IN(unsigned) pages,
                            IN(unsigned) lengths, int cached_heads, OUT(float) output) {
    constexpr int HEAD = 128, PAGE = 16, CONTEXT = 1024;
    __shared__ float scores[CONTEXT], scratch[4];
    int head = blockIdx.x, heads = gridDim.x, sequence = blockIdx.y, t = threadIdx.x, lane = t % 32;
    int len = lengths[sequence], cached_head = head / (heads / cached_heads), start = (sequence * heads + head) * HEAD;
    const unsigned* own_pages = pages + sequence * (CONTEXT / PAGE);
    auto place = [&](int token) {
        int slot = own_pages[token / PAGE] * PAGE + token % PAGE;
        return (slot * cached_heads + cached_head) * HEAD;
    };
    const float* query = queries + start;

    float most = -INFINITY;
    for (int token = t / 32; token < len; token += 4) {
        const float* key = keys + place(token);
        float part = 0;
        for (int d = lane; d < HEAD; d += 32) part += query[d] * key[d];
        float score = warp_sum(part) * (1 / sqrtf((float)HEAD));
        most = fmaxf(most, score);
        if (lane == 0) scores[token] = score;
    }
    __syncthreads();
    most = block_reduce<4>(most, scratch, [](float a, float b) { return fmaxf(a, b); });

    float total = 0;
    for (int token = t; token < len; token += HEAD) {
        float weight = expf(scores[token] - most);
        scores[token] = weight;
        total += weight;
    }
    __syncthreads();
    total = block_sum<4>(total, scratch);

    float sum = 0;
    for (int token = 0; token < len; token++) sum += scores[token] * values[place(token) + t];
    output[start + t] = sum / total;
}

KERNEL(256) rotary_embedding(IN(unsigned) positions, IN(float) frequencies, int heads, int half, OUT(float) x) {
    int token = blockIdx.x;
    float position = positions[token];
    float* row = x + token * heads * 2 * half;
    for (int pair = threadIdx.x; pair < heads * half; pair += blockDim.x) {
        int head = pair / half, k = pair % half, low = head * 2 * half + k;
        float s, c;
        sincosf(position * frequencies[k], &s, &c);
        float a = row[low], b = row[low + half];
        row[low] = a * c - b * s;
        row[low + half] = a * s + b * c;
    }
}

KERNEL(128) route_experts(IN(float) logits, int experts, int tokens, OUT(float) gates) {
    constexpr int CHOSEN = 4;
    int token = GLOBAL(x);
    if (token >= tokens) return;
    float best[CHOSEN] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    int chosen[CHOSEN] = {};
    for (int expert = 0; expert < experts; expert++) {
        float logit = logits[token * experts + expert];
        int index = expert;
#pragma unroll
        for (int k = 0; k < CHOSEN; k++) {
            if (logit > best[k]) {
                float old_logit = best[k];
                int old_index = chosen[k];
                best[k] = logit, chosen[k] = index;
                logit = old_logit, index = old_index;
            }
        }
    }
    float weights[CHOSEN], total = 0;
#pragma unroll
    for (int k = 0; k < CHOSEN; k++) total += weights[k] = expf(best[k] - best[0]);
#pragma unroll
    for (int k = 0; k < CHOSEN; k++) gates[token * experts + chosen[k]] = weights[k] / total;
}

struct Quantised {
    float scale;
    int8_t values[32];
};

KERNEL(128) quantise_activations(IN(float) x, OUT(Quantised) groups, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    const float* own = x + 32 * i;
    float most = 0;
#pragma unroll
    for (int k = 0; k < 32; k++) most = fmaxf(most, fabsf(own[k]));
    float scale = most / 127, inverse = scale > 0 ? 1 / scale : 0;
    groups[i].scale = scale;
#pragma unroll
    for (int k = 0; k < 32; k++) groups[i].values[k] = (int8_t)roundf(own[k] * inverse);
}

KERNEL(128) selective_scan(IN(float) x, IN(float) deltas, IN(float) decays, IN(float) b, IN(float) c, int len,
                           int channels, OUT(float) y) {
    constexpr int STATE = 16;
    int channel = GLOBAL(x), sequence = blockIdx.y;
    if (channel >= channels) return;
    float decay[STATE], state[STATE] = {};
#pragma unroll
    for (int n = 0; n < STATE; n++) decay[n] = decays[channel * STATE + n];
    for (int token = sequence * len; token < (sequence + 1) * len; token++) {
        int i = token * channels + channel;
        float delta = deltas[i] > 20 ? deltas[i] : log1pf(expf(deltas[i])), input = delta * x[i], sum = 0;
#pragma unroll
        for (int n = 0; n < STATE; n++) {
            state[n] = expf(delta * decay[n]) * state[n] + input * b[token * STATE + n];
            sum += state[n] * c[token * STATE + n];
        }
        y[i] = sum;
    }
}

__device__ float box_area(float4 box) { return fmaxf(box.z - box.x, 0) * fmaxf(box.w - box.y, 0); }

__device__ float overlap(float4 a, float4 b) {
    float common = box_area(make_float4(fmaxf(a.x, b.x), fmaxf(a.y, b.y), fminf(a.z, b.z), fminf(a.w, b.w)));
    return common / (box_area(a) + box_area(b) - common);
}

KERNEL(64) suppression_masks(IN(float4) boxes, float threshold, OUT(uint64_t) masks, int n) {
    __shared__ float4 tile[64];
    int t = threadIdx.x, own = blockIdx.y * 64 + t, first = blockIdx.x * 64, count = min(n - first, 64);
    if (t < count) tile[t] = boxes[first + t];
    __syncthreads();
    if (own >= n) return;
    float4 corners = boxes[own];
    uint64_t mask = 0;
    for (int j = max(own + 1 - first, 0); j < count; j++)
        if (overlap(corners, tile[j]) > threshold) mask |= 1ull << j;
    masks[own * gridDim.x + blockIdx.x] = mask;
}

__device__ float sigmoid(float x) { return 1 / (1 + expf(-x)); }

KERNEL(256) lstm_cell(IN(float) gates, IN(float) bias, int width, OUT(float) cells, OUT(float) hidden, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    int row = i / width, unit = i % width;
    auto gate = [&](int k) { return gates[(4 * row + k) * width + unit] + bias[k * width + unit]; };
    float input = gate(0), forget = gate(1), candidate = gate(2), output = gate(3);
    float cell = sigmoid(forget) * cells[i] + sigmoid(input) * tanhf(candidate);
    cells[i] = cell;
    hidden[i] = sigmoid(output) * tanhf(cell);
}

KERNEL(256) swiglu_backward(IN(float) input, IN(float) upstream, int width, OUT(float) gradient, int n) {
    for (int i = GLOBAL(x); i < n; i += gridDim.x * blockDim.x) {
        int at = i / width * 2 * width + i % width;
        float gate = input[at], value = input[at + width], open = sigmoid(gate);
        gradient[at] = upstream[i] * value * open * (1 + gate * (1 - open));
        gradient[at + width] = upstream[i] * gate * open;
    }
}

struct Channel {
    float mean, inverse_deviation, weight;
};

KERNEL(256) batch_norm_backward(IN(float) x, IN(float) upstream, IN(Channel) channels, int count, int batch, int area,
                                OUT(float) gradient) {
    __shared__ float scratch[8];
    Channel channel = channels[blockIdx.x];
    auto normalised = [&](int i) { return (x[i] - channel.mean) * channel.inverse_deviation; };
    float sum = 0, dot = 0;
    for (int image = 0; image < batch; image++) {
        int start = (image * count + blockIdx.x) * area;
        for (int i = start + threadIdx.x; i < start + area; i += 256) {
            sum += upstream[i];
            dot += upstream[i] * normalised(i);
        }
    }
    float shift = block_sum<8>(sum, scratch) / (batch * area), slope = block_sum<8>(dot, scratch) / (batch * area);
    for (int image = 0; image < batch; image++) {
        int start = (image * count + blockIdx.x) * area;
        for (int i = start + threadIdx.x; i < start + area; i += 256)
            gradient[i] = channel.weight * channel.inverse_deviation * (upstream[i] - shift - slope * normalised(i));
    }
}
