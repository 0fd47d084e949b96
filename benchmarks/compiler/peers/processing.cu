// The algorithms of src/kernels/processing.

#include <math.h>
#include <stdint.h>

#include "common.h"

constexpr unsigned ALL_LANES = 0xffffffff;

template <typename T> __device__ T warp_sum(T value) {
#pragma unroll
    for (int mask = 16; mask > 0; mask /= 2) value += __shfl_xor_sync(ALL_LANES, value, mask);
    return value;
}

template <typename T> __device__ T warp_scan(T value) {
    int lane = threadIdx.x % 32;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        T earlier = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane >= distance) value += earlier;
    }
    return value;
}

// The next two are for blocks of 256 threads, and leave the scratch memory free again.
template <typename T> __device__ T block_sum(T value, T* scratch) {
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0) scratch[threadIdx.x / 32] = value;
    __syncthreads();
    T sum = 0;
#pragma unroll
    for (int k = 0; k < 8; k++) sum += scratch[k];
    __syncthreads();
    return sum;
}

template <typename T> __device__ T block_scan(T value, T* scratch) {
    int warp = threadIdx.x / 32;
    value = warp_scan(value);
    if (threadIdx.x % 32 == 31) scratch[warp] = value;
    __syncthreads();
    for (int k = 0; k < warp; k++) value += scratch[k];
    __syncthreads();
    return value;
}

KERNEL(256) colour_vertices(IN(uint32_t) starts, IN(uint32_t) targets, IN(uint32_t) priorities, IN(int) colours,
                            OUT(int) next, int n) {
    int vertex = GLOBAL(x);
    if (vertex >= n) return;
    int colour = colours[vertex];
    if (colour < 0) {
        uint32_t used = 0;
        bool waits = false;
        for (int edge = starts[vertex], end = starts[vertex + 1]; edge < end; edge++) {
            int other = targets[edge];
            if (colours[other] >= 0) {
                used |= 1u << colours[other];
            } else if (priorities[other] > priorities[vertex]) {
                waits = true;
                break;
            }
        }
        colour = waits ? -1 : __ffs(~used) - 1;
    }
    next[vertex] = colour;
}

__device__ float3 operator-(float3 a, float3 b) { return make_float3(a.x - b.x, a.y - b.y, a.z - b.z); }
__device__ float length_squared(float3 a) { return a.x * a.x + a.y * a.y + a.z * a.z; }
__device__ float3 cross(float3 a, float3 b) {
    return make_float3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

KERNEL(256) vertex_normals(IN(float3) positions, IN(uint32_t) faces, OUT(float) normals, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    uint32_t face[3] = {faces[3 * i], faces[3 * i + 1], faces[3 * i + 2]};
    float3 a = positions[face[0]], b = positions[face[1]], c = positions[face[2]];
    float3 normal = cross(b - a, c - a);
    for (int k = 0; k < 3; k++) {
        float* sum = normals + 3 * face[k];
        atomicAdd(sum, normal.x);
        atomicAdd(sum + 1, normal.y);
        atomicAdd(sum + 2, normal.z);
    }
}

struct Vertex {
    float3 position;
    uint8_t joints[4];
    float weights[4];
};

KERNEL(256) skin_vertices(IN(Vertex) vertices, IN(float4) bones, OUT(float3) skinned, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    Vertex vertex = vertices[i];
    float3 p = vertex.position;
    float blend[3] = {};
#pragma unroll
    for (int k = 0; k < 4; k++) {
        float weight = vertex.weights[k];
        if (weight == 0) continue;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            float4 row = bones[3 * vertex.joints[k] + axis];
            blend[axis] += weight * (row.x * p.x + row.y * p.y + row.z * p.z + row.w);
        }
    }
    skinned[i] = make_float3(blend[0], blend[1], blend[2]);
}

KERNEL(256) point_in_polygon(IN(float2) points, IN(uint32_t) candidates, IN(uint32_t) starts, IN(float2) corners,
                             OUT(uint8_t) inside, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float2 p = points[i];
    int polygon = candidates[i], crossings = 0;
    for (int k = starts[polygon], end = starts[polygon + 1]; k + 1 < end; k++) {
        float2 a = corners[k], b = corners[k + 1];
        if ((a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x) crossings++;
    }
    inside[i] = crossings & 1;
}

KERNEL(128) nearest_distances(IN(float3) queries, IN(float3) points, OUT(float) distances, int n, int count) {
    constexpr int K = 8;
    __shared__ float3 tile[128];
    int i = GLOBAL(x), t = threadIdx.x;
    float3 query = queries[min(i, n - 1)];
    float best[K];
#pragma unroll
    for (int k = 0; k < K; k++) best[k] = INFINITY;
    for (int start = 0; start < count; start += 128) {
        int len = min(128, count - start);
        if (t < len) tile[t] = points[start + t];
        __syncthreads();
        for (int j = 0; j < len; j++) {
            float square = length_squared(tile[j] - query);
            if (square < best[K - 1]) {
                best[K - 1] = square;
#pragma unroll
                for (int k = K - 1; k > 0; k--)
                    if (best[k] < best[k - 1]) {
                        float larger = best[k - 1];
                        best[k - 1] = best[k], best[k] = larger;
                    }
            }
        }
        __syncthreads();
    }
    if (i >= n) return;
#pragma unroll
    for (int k = 0; k < K; k++) distances[i * K + k] = sqrtf(best[k]);
}

struct Bounds {
    float3 low, high;
};

struct Node {
    Bounds bounds;
    int left, right;
};

__device__ bool overlaps(const Bounds& a, const Bounds& b) {
    return a.low.x <= b.high.x && b.low.x <= a.high.x && a.low.y <= b.high.y && b.low.y <= a.high.y &&
           a.low.z <= b.high.z && b.low.z <= a.high.z;
}

KERNEL(128) hierarchy_overlaps(IN(Node) nodes, IN(Bounds) boxes, OUT(uint32_t) counts, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    Bounds query = boxes[i];
    int stack[32], depth = 1, found = 0;
    stack[0] = 0;
    while (depth > 0) {
        const Node& node = nodes[stack[--depth]];
        if (!overlaps(node.bounds, query)) continue;
        if (node.left < 0) {
            found++;
        } else {
            stack[depth++] = node.right;
            stack[depth++] = node.left;
        }
    }
    counts[i] = found;
}

KERNEL(256) bilateral_filter(IN(float) image, int width, int height, int radius, float space, float range,
                             OUT(float) smooth) {
    int x = GLOBAL(x), y = GLOBAL(y);
    if (x >= width || y >= height) return;
    float centre = image[y * width + x], sum = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int column = min(max(x + dx, 0), width - 1), row = min(max(y + dy, 0), height - 1);
            float value = image[row * width + column], change = value - centre;
            float weight = expf((dx * dx + dy * dy) * space + change * change * range);
            sum += weight * value, total += weight;
        }
    smooth[y * width + x] = sum / total;
}

KERNEL(256) demosaic(IN(uint8_t) raw, int width, int height, OUT(uchar3) pixels) {
    int x = GLOBAL(x), y = GLOBAL(y);
    if (x >= width || y >= height) return;
    int left = x == 0 ? 1 : x - 1, right = x + 1 == width ? x - 1 : x + 1;
    int up = y == 0 ? 1 : y - 1, down = y + 1 == height ? y - 1 : y + 1;
    auto at = [&](int column, int row) -> unsigned { return raw[row * width + column]; };
    auto diagonal = [&] { return at(left, up) + at(right, up) + at(left, down) + at(right, down); };
    unsigned own = at(x, y), across = at(left, y) + at(right, y), along = at(x, up) + at(x, down);
    uchar3 colour;
    switch ((y & 1) * 2 + (x & 1)) {
        case 0: colour = make_uchar3(own, (across + along) / 4, diagonal() / 4); break;
        case 1: colour = make_uchar3(across / 2, own, along / 2); break;
        case 2: colour = make_uchar3(along / 2, own, across / 2); break;
        default: colour = make_uchar3(diagonal() / 4, (across + along) / 4, own);
    }
    pixels[y * width + x] = colour;
}

KERNEL(256) equalise_tiles(IN(uint8_t) image, int width, int height, uint32_t limit, OUT(uint8_t) curves) {
    constexpr int TILE = 64;
    __shared__ uint32_t histogram[256], scratch[8];
    int t = threadIdx.x, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    int columns = min(TILE, width - left), rows = min(TILE, height - top);
    histogram[t] = 0;
    __syncthreads();
    for (int i = t; i < columns * rows; i += 256)
        atomicAdd(&histogram[image[(top + i / columns) * width + left + i % columns]], 1u);
    __syncthreads();
    uint32_t count = histogram[t];
    uint32_t excess = block_sum(count > limit ? count - limit : 0u, scratch);
    uint32_t below = block_scan(min(count, limit) + excess / 256, scratch);
    curves[(blockIdx.y * gridDim.x + blockIdx.x) * 256 + t] = below * 255 / (columns * rows);
}

KERNEL(128) integral_rows(IN(uint8_t) image, int width, int height, OUT(uint32_t) sums) {
    int y = GLOBAL(x) / 32, lane = threadIdx.x % 32;
    if (y >= height) return;
    uint32_t carry = 0;
    for (int start = 0; start < width; start += 32) {
        int x = start + lane;
        uint32_t sum = carry + warp_scan<uint32_t>(x < width ? image[y * width + x] : 0);
        if (x < width) sums[y * width + x] = sum;
        carry = __shfl_sync(ALL_LANES, sum, 31);
    }
}

__device__ bool has_arc(uint32_t bits) {
    uint32_t twice = bits | bits << 16, run = twice;
#pragma unroll
    for (int shift = 1; shift < 9; shift++) run &= twice >> shift;
    return run != 0;
}

KERNEL(256) fast_corners(IN(uint8_t) image, int width, int height, int threshold, OUT(uint32_t) scores) {
    const int dx[] = {0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
    const int dy[] = {-3, -3, -2, -1, 0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3};
    int x = GLOBAL(x), y = GLOBAL(y);
    if (x >= width || y >= height) return;
    if (x < 3 || x >= width - 3 || y < 3 || y >= height - 3) {
        scores[y * width + x] = 0;
        return;
    }
    int centre = image[y * width + x];
    uint32_t brighter = 0, darker = 0, contrast = 0;
#pragma unroll
    for (int k = 0; k < 16; k++) {
        int change = image[(y + dy[k]) * width + x + dx[k]] - centre;
        brighter |= (change > threshold) << k;
        darker |= (change < -threshold) << k;
        contrast += abs(change);
    }
    scores[y * width + x] = has_arc(brighter) || has_arc(darker) ? contrast : 0;
}

KERNEL(64) cosine_blocks(IN(uint8_t) image, int width, int height, IN(float) basis, IN(float) steps,
                         OUT(float) coefficients) {
    __shared__ float pixels[8][8], rows[8][8];
    int u = threadIdx.x, v = threadIdx.y, x = min((int)GLOBAL(x), width - 1), y = min((int)GLOBAL(y), height - 1);
    pixels[v][u] = image[y * width + x] - 128.0f;
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += basis[u * 8 + k] * pixels[v][k];
    rows[v][u] = sum;
    __syncthreads();
    sum = 0;
    for (int k = 0; k < 8; k++) sum += basis[v * 8 + k] * rows[k][u];
    int block = blockIdx.y * gridDim.x + blockIdx.x;
    coefficients[block * 64 + v * 8 + u] = sum / steps[v * 8 + u];
}

KERNEL(256) hough_lines(IN(uint8_t) edges, int width, int height, IN(float2) angles, int count, int reach,
                        OUT(uint32_t) votes) {
    int x = GLOBAL(x), y = GLOBAL(y);
    if (x >= width || y >= height || !edges[y * width + x]) return;
    int bins = 2 * reach + 1;
    for (int angle = 0; angle < count; angle++) {
        float2 normal = angles[angle];
        int distance = (int)roundf(fmaf((float)x, normal.x, y * normal.y));
        atomicAdd(&votes[angle * bins + distance + reach], 1u);
    }
}

struct Slot {
    uint64_t key;
    int64_t row;
};

__device__ uint64_t scramble(uint64_t key) {
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15ull;
    return key ^ key >> 29;
}

KERNEL(256) probe_join(IN(Slot) table, uint32_t mask, IN(uint64_t) keys, OUT(int64_t) rows, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    uint64_t key = keys[i];
    int64_t row = -1;
    for (uint32_t at = scramble(key) & mask;; at = (at + 1) & mask) {
        Slot slot = table[at];
        if (slot.row < 0) break;
        if (slot.key == key) {
            row = slot.row;
            break;
        }
    }
    rows[i] = row;
}

KERNEL(256) sketch_strings(IN(uint8_t) text, IN(uint32_t) starts, int precision, OUT(uint32_t) registers, int n) {
    for (int row = GLOBAL(x); row < n; row += gridDim.x * blockDim.x) {
        uint64_t hash = 0xcbf29ce484222325ull;
        for (int k = starts[row], end = starts[row + 1]; k < end; k++) hash = (hash ^ text[k]) * 0x100000001b3ull;
        hash = scramble(hash);
        uint32_t rank = min(__clzll(hash << precision), 64 - precision) + 1;
        atomicMax(&registers[hash >> (64 - precision)], rank);
    }
}

KERNEL(256) select_rows(IN(int) dates, IN(float) prices, int from, int until, float most, IN(uint32_t) offsets,
                        OUT(uint32_t) selected, int n) {
    __shared__ int counts[8];
    int row = GLOBAL(x), warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    bool is_kept = row < n && dates[row] >= from && dates[row] < until && prices[row] < most;
    unsigned kept = __ballot_sync(ALL_LANES, is_kept);
    if (lane == 0) counts[warp] = __popc(kept);
    __syncthreads();
    if (is_kept) {
        int before = 0;
        for (int earlier = 0; earlier < warp; earlier++) before += counts[earlier];
        selected[offsets[blockIdx.x] + before + __popc(kept & ((1u << lane) - 1))] = row;
    }
}

KERNEL(128) merge_columns(IN(uint32_t) a, int a_len, IN(uint32_t) b, int b_len, OUT(uint32_t) merged) {
    int first = GLOBAL(x) * 8, n = a_len + b_len;
    if (first >= n) return;
    int low = max(first - b_len, 0), high = min(first, a_len);
    while (low < high) {
        int middle = (low + high) / 2;
        if (a[middle] <= b[first - 1 - middle]) low = middle + 1;
        else high = middle;
    }
    int i = low, j = first - low;
    for (int place = first; place < min(first + 8, n); place++) {
        if (j == b_len || (i < a_len && a[i] <= b[j])) merged[place] = a[i++];
        else merged[place] = b[j++];
    }
}

KERNEL(256) rolling_scores(IN(float) samples, int window, OUT(float) scores, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    int first = max(i + 1 - window, 0);
    float count = i + 1 - first, sum = 0, squares = 0;
    for (int k = first; k <= i; k++) sum += samples[k];
    float mean = sum / count;
    for (int k = first; k <= i; k++) squares += (samples[k] - mean) * (samples[k] - mean);
    float variance = squares / count;
    scores[i] = variance > 0 ? (samples[i] - mean) / sqrtf(variance) : 0;
}

KERNEL(256) count_occurrences(IN(uint8_t) text, IN(uint32_t) starts, IN(uint8_t) pattern, int len,
                              OUT(uint32_t) counts, int n) {
    int document = GLOBAL(x) / 32, lane = threadIdx.x % 32;
    if (document >= n) return;
    int found = 0;
    for (int at = starts[document] + lane, end = starts[document + 1]; at + len <= end; at += 32) {
        int k = 0;
        while (k < len && text[at + k] == pattern[k]) k++;
        found += k == len;
    }
    found = warp_sum(found);
    if (lane == 0) counts[document] = found;
}

struct Frame {
    int base;
    uint32_t start, bits;
};

KERNEL(256) unpack_deltas(IN(Frame) frames, IN(uint32_t) words, OUT(int) values, int n) {
    __shared__ int scratch[8];
    Frame frame = frames[blockIdx.x];
    uint32_t position = threadIdx.x * frame.bits, word = frame.start + position / 32, shift = position % 32;
    uint32_t packed = words[word] >> shift;
    if (shift + frame.bits > 32) packed |= words[word + 1] << (32 - shift);
    packed &= (1u << frame.bits) - 1;
    int sum = block_scan((int)(packed >> 1) ^ -(int)(packed & 1), scratch), i = GLOBAL(x);
    if (i < n) values[i] = frame.base + sum;
}

__device__ int read_length(const uint8_t*& in, int nibble) {
    int length = nibble;
    if (nibble == 15) {
        int more;
        do {
            more = *in++;
            length += more;
        } while (more == 255);
    }
    return length;
}

KERNEL(64) decompress_pages(IN(uint8_t) packed, IN(uint32_t) starts, int page_size, OUT(uint8_t) pages, int n) {
    int index = GLOBAL(x);
    if (index >= n) return;
    const uint8_t *in = packed + starts[index], *end = packed + starts[index + 1];
    uint8_t* out = pages + index * page_size;
    while (true) {
        int token = *in++, literals = read_length(in, token >> 4);
        for (int k = 0; k < literals; k++) *out++ = *in++;
        if (in == end) break;
        int distance = in[0] | in[1] << 8;
        in += 2;
        int length = read_length(in, token & 15) + 4;
        for (int k = 0; k < length; k++, out++) *out = out[-distance];
    }
}

KERNEL(256) packet_checksums(IN(uint8_t) bytes, IN(uint32_t) starts, OUT(uint32_t) checksums, int n) {
    __shared__ uint32_t table[256];
    uint32_t entry = threadIdx.x;
    for (int k = 0; k < 8; k++) entry = entry & 1 ? entry >> 1 ^ 0xedb88320 : entry >> 1;
    table[threadIdx.x] = entry;
    __syncthreads();
    int packet = GLOBAL(x);
    if (packet >= n) return;
    uint32_t crc = 0xffffffff;
    for (int k = starts[packet], end = starts[packet + 1]; k < end; k++) crc = table[(crc ^ bytes[k]) & 255] ^ crc >> 8;
    checksums[packet] = ~crc;
}

KERNEL(256) parity_shards(IN(uint8_t) data, IN(uint8_t) factors, IN(uint8_t) logs, IN(uint8_t) powers, int shards,
                          int len, OUT(uint8_t) parity) {
    int i = GLOBAL(x);
    if (i >= len) return;
    uint8_t sums[4] = {};
    for (int shard = 0; shard < shards; shard++) {
        uint8_t byte = data[shard * len + i];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            uint8_t factor = factors[4 * shard + k];
            if (byte && factor) sums[k] ^= powers[logs[byte] + logs[factor]];
        }
    }
#pragma unroll
    for (int k = 0; k < 4; k++) parity[k * len + i] = sums[k];
}

constexpr uint32_t LIMB = (1 << 26) - 1;

struct Limbs {
    uint32_t at[5];
};

__device__ Limbs limbs(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t top) {
    return {{a & LIMB, (a >> 26 | b << 6) & LIMB, (b >> 20 | c << 12) & LIMB, (c >> 14 | d << 18) & LIMB, d >> 8 | top << 24}};
}

__device__ Limbs multiply(const Limbs& h, const Limbs& r) {
    Limbs product;
    uint64_t carry = 0;
#pragma unroll
    for (int i = 0; i < 5; i++) {
#pragma unroll
        for (int j = 0; j < 5; j++) carry += (uint64_t)h.at[j] * (j <= i ? r.at[i - j] : 5 * r.at[i + 5 - j]);
        product.at[i] = carry & LIMB;
        carry >>= 26;
    }
    uint64_t low = product.at[0] + 5 * carry;
    product.at[0] = low & LIMB;
    product.at[1] += low >> 26;
    return product;
}

__device__ uint32_t little_endian(const uint8_t* bytes) {
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

KERNEL(128) poly1305_tags(IN(uint8_t) bytes, IN(uint32_t) starts, IN(uint32_t) keys, OUT(uint32_t) tags, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    const uint32_t* key = keys + 8 * i;
    Limbs r = limbs(key[0] & 0x0fffffff, key[1] & 0x0ffffffc, key[2] & 0x0ffffffc, key[3] & 0x0ffffffc, 0), h = {};
    for (int at = starts[i], end = starts[i + 1]; at < end; at += 16) {
        int len = min(16, end - at);
        uint8_t block[17] = {};
        for (int k = 0; k < len; k++) block[k] = bytes[at + k];
        block[len] = 1;
        Limbs m = limbs(little_endian(block), little_endian(block + 4), little_endian(block + 8),
                        little_endian(block + 12), block[16]);
#pragma unroll
        for (int k = 0; k < 5; k++) h.at[k] += m.at[k];
        h = multiply(h, r);
    }
    uint32_t wraps = 5;
#pragma unroll
    for (int k = 0; k < 5; k++) wraps = (h.at[k] + wraps) >> 26;
    uint64_t sum = h.at[0] + 5 * wraps;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        sum += ((uint64_t)h.at[k + 1] << (26 - 6 * k)) + key[4 + k];
        tags[4 * i + k] = sum;
        sum >>= 32;
    }
}
