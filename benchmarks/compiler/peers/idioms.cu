// The algorithms of src/kernels/idioms.rs.

#include <stdint.h>

#include "common.h"

KERNEL(256) step_by(IN(float) x, int len, int step, OUT(float) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sum = 0;
    for (int k = 0; k < len; k += step) sum += x[i + k];
    out[i] = sum;
}

KERNEL(256) rev(IN(float) x, int len, OUT(float) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sum = 0;
    for (int k = len - 1; k >= 0; k--) sum = 0.9f * sum + x[i + k];
    out[i] = sum;
}

KERNEL(256) chunks_exact(IN(float) x, int len, OUT(float) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sum = 0;
    for (int k = 0; k + 3 <= len; k += 3) sum += x[i + k] * x[i + k + 1] + x[i + k + 2];
    out[i] = sum;
}

KERNEL(256) windows(IN(float) x, int len, OUT(float) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sum = 0;
    for (int k = 0; k + 1 < len; k++) sum += fabsf(x[i + k + 1] - x[i + k]);
    out[i] = sum;
}

KERNEL(256) zip_sum(IN(float) x, int len, OUT(float) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sum = 0;
    for (int k = 0; k < len; k++) sum += x[i + k] * x[k];
    out[i] = sum;
}

KERNEL(256) enumerate(IN(float) x, int len, OUT(float) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sum = 0;
    for (int k = 0; k < len; k++) sum += k * fabsf(x[i + k]);
    out[i] = sum;
}

KERNEL(256) max_by(IN(float) x, int len, OUT(unsigned) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float most = x[i];
    int best = 0;
    for (int k = 1; k < len; k++)
        if (x[i + k] >= most) most = x[i + k], best = k;
    out[i] = best;
}

KERNEL(256) position(IN(float) x, int len, OUT(unsigned) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    int k = 0;
    while (k < len && !(x[i + k] > 0.98f)) k++;
    out[i] = k;
}

KERNEL(256) copy_and_fill(IN(float) x, int len, int used, OUT(float) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float padded[8], sum = 0;
    for (int k = 0; k < len / 8; k++) {
        for (int j = 0; j < 8; j++) padded[j] = j < used ? x[i + 8 * k + j] : 1.0f;
        float part = 0;
        for (int j = 0; j < 8; j++) part = 0.5f * part + padded[j];
        sum += part;
    }
    out[i] = sum;
}

KERNEL(256) array_equality(IN(uint3) x, int len, OUT(unsigned) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    uint3 own = x[i];
    unsigned count = 0;
    for (int k = 0; k < len; k++) {
        uint3 other = x[i + k];
        count += other.x == own.x && other.y == own.y && other.z == own.z;
    }
    out[i] = count;
}

KERNEL(256) from_fn_and_map(IN(float) x, int len, OUT(float) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sums[4] = {};
    for (int k = 0; k < len / 4; k++)
        for (int j = 0; j < 4; j++) sums[j] += x[i + 4 * k + j] * x[i + 4 * k + j];
    out[i] = sums[0] * sums[1] + sums[2] * sums[3];
}

KERNEL(256) get_or(IN(float) x, int len, OUT(float) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sum = 0;
    for (int k = 0; k < len; k++) sum += i + 2 * k < n + len - 1 ? x[i + 2 * k] : 0.5f;
    out[i] = sum;
}

KERNEL(256) match_integer(IN(uint8_t) x, int len, OUT(unsigned) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    unsigned state = 1;
    for (int k = 0; k < len; k++) {
        switch (x[i + k] % 8) {
        case 0: state += 7; break;
        case 1: case 2: state ^= 0x55; break;
        case 3: state *= 3; break;
        case 4: case 5: case 6: state -= 1; break;
        default: state = state << 1 | 1;
        }
    }
    out[i] = state;
}

KERNEL(256) clamp_and_cast(IN(float) x, int len, OUT(unsigned) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    unsigned sum = 0;
    for (int k = 0; k < len; k++) sum += (uint8_t)fminf(fmaxf(x[i + k] * 300, 0), 255);
    out[i] = sum;
}

KERNEL(256) from_le_bytes(IN(uint8_t) x, int len, OUT(unsigned) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    unsigned hash = 0;
    for (int k = 0; k < len / 4; k++) {
        const uint8_t* at = x + i + 4 * k;
        hash = hash * 31 ^ (at[0] | at[1] << 8 | at[2] << 16 | (unsigned)at[3] << 24);
    }
    out[i] = hash;
}

KERNEL(256) rounded_division(IN(int) x, int len, int divisor, OUT(unsigned) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    unsigned sum = 0;
    for (int k = 0; k < len; k++) {
        int value = x[i + k], rest = value % divisor;
        sum += ((unsigned)abs(value) + divisor - 1) / divisor + (rest < 0 ? rest + divisor : rest);
    }
    out[i] = sum;
}

KERNEL(256) rev_in_a_struct(IN(float) x, int len, OUT(float) out, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float sum = 0;
    for (int k = len - 1; k >= 0; k--) sum = 0.9f * sum + x[i + k];
    out[i] = sum;
}
