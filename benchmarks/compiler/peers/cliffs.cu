// The algorithms of src/kernels/cliffs.rs.

#include <stdint.h>

#include "common.h"

struct Gains {
    float by_kind[256];
};

KERNEL(256) table_by_value(Gains gains, IN(uint8_t) kinds, OUT(float) values, int n) {
    int i = GLOBAL(x);
    if (i < n) values[i] *= gains.by_kind[kinds[i]];
}

KERNEL(256) filter(int len, IN(float) taps, IN(float) signal, OUT(float) filtered, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sum = 0;
    for (int tap = 0; tap < len; tap++) sum += taps[tap] * signal[i + tap];
    filtered[i] = sum;
}

KERNEL(256) periodic(int side, IN(float) cells, OUT(float) sums) {
    int x = GLOBAL(x), y = GLOBAL(y);
    float sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) sum += cells[(y + dy + side) % side * side + (x + dx + side) % side];
    sums[y * side + x] = sum;
}

KERNEL(256) rotate(IN(float) angles, OUT(float2) points, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float2 point = points[i], by;
    sincosf(angles[i], &by.y, &by.x);
    by.x *= expf(-0.001f), by.y *= expf(-0.001f);
    points[i] = make_float2(point.x * by.x - point.y * by.y, point.x * by.y + point.y * by.x);
}

KERNEL(128) zeroed_array(IN(unsigned) places, OUT(unsigned) found, unsigned n) {
    unsigned i = GLOBAL(x);
    if (i >= n) return;
    unsigned marks[32] = {};
    marks[places[i] % 32] = 1;
    found[i] = marks[i % 32];
}

KERNEL(128) equal_slices(IN(uint8_t) text, IN(uint8_t) pattern, int len, OUT(unsigned) found, int n) {
    int i = GLOBAL(x), k = 0;
    if (i >= n) return;
    while (k < len && text[i + k] == pattern[k]) k++;
    found[i] = k == len;
}

__constant__ const float SERIES[40] = {
    1.0f / 40.0f, 1.0f / 39.0f, 1.0f / 38.0f, 1.0f / 37.0f, 1.0f / 36.0f, 1.0f / 35.0f, 1.0f / 34.0f, 1.0f / 33.0f,
    1.0f / 32.0f, 1.0f / 31.0f, 1.0f / 30.0f, 1.0f / 29.0f, 1.0f / 28.0f, 1.0f / 27.0f, 1.0f / 26.0f, 1.0f / 25.0f,
    1.0f / 24.0f, 1.0f / 23.0f, 1.0f / 22.0f, 1.0f / 21.0f, 1.0f / 20.0f, 1.0f / 19.0f, 1.0f / 18.0f, 1.0f / 17.0f,
    1.0f / 16.0f, 1.0f / 15.0f, 1.0f / 14.0f, 1.0f / 13.0f, 1.0f / 12.0f, 1.0f / 11.0f, 1.0f / 10.0f, 1.0f / 9.0f,
    1.0f / 8.0f, 1.0f / 7.0f, 1.0f / 6.0f, 1.0f / 5.0f, 1.0f / 4.0f, 1.0f / 3.0f, 1.0f / 2.0f, 1.0f,
};

KERNEL(256) constant_table(IN(float) xs, OUT(float) ys, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sum = 0;
    for (int k = 0; k < 40; k++) sum = sum * xs[i] + SERIES[k];
    ys[i] = sum;
}

KERNEL(256) inclusive_range(int radius, IN(float) signal, OUT(float) sums, int n) {
    int i = GLOBAL(x), centre = i + radius;
    if (i >= n) return;
    float sum = 0;
    for (int offset = -radius; offset <= radius; offset++) sum += signal[centre + offset];
    sums[i] = sum;
}

struct Node {
    unsigned low, high;
    int left, right;
};

KERNEL(128) tree_walk(IN(Node) nodes, IN(unsigned) lows, unsigned width, OUT(unsigned) counts, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    unsigned low = lows[i], high = low + width, leaves = 0;
    int stack[32], depth = 1;
    stack[0] = 0;
    while (depth > 0) {
        Node node = nodes[stack[--depth]];
        if (node.high < low || node.low > high) continue;
        if (node.left >= 0 && node.right >= 0) stack[depth++] = node.right, stack[depth++] = node.left;
        else if (node.left >= 0) stack[depth++] = node.left;
        else if (node.right >= 0) stack[depth++] = node.right;
        else leaves++;
    }
    counts[i] = leaves;
}

KERNEL(128) column_norms(IN(float) matrix, int rows, OUT(float) norms, int columns) {
    int column = GLOBAL(x);
    if (column >= columns) return;
    float sum = 0;
    for (int row = 0; row < rows; row++) sum += matrix[row * columns + column] * matrix[row * columns + column];
    norms[column] = sqrtf(sum);
}

KERNEL(128) smooth_columns(OUT(float) matrix, int rows, int columns) {
    int column = GLOBAL(x);
    if (column >= columns) return;
    float mean = 0;
    for (int row = 0; row < rows; row++) {
        mean = 0.75f * mean + 0.25f * matrix[row * columns + column];
        matrix[row * columns + column] = mean;
    }
}
