// Warp operations. Each lane offers a word and waits for the lanes of its mask, then reads what they offered.
#pragma once

namespace warpsmith {

static __thread unsigned long long offers[1024];
// The offers of the warp that has just met. They are a copy, because a lane that goes on makes its next offer
// before the others have read this one.
static __thread unsigned long long words[32];
// The lanes whose word is not zero.
static __thread unsigned ballot;

inline unsigned lane() { return thread & 31; }

// Returns the lanes that met: those of `mask` that have not ended.
inline unsigned meet(Reason reason, unsigned mask, unsigned long long word, const char* file, unsigned line) {
    if (!(mask >> lane() & 1)) fail("the mask of a warp operation lacks the lane that calls it", file, line);
    be_patient(true);
    offers[thread] = word;
    unsigned long long answer = wait(reason, mask);
    // The driver marks the first lane that it wakes.
    if (answer >> 32) {
        __builtin_memcpy(words, offers + (thread & ~31u), sizeof words);
        unsigned set = 0;
        for (unsigned i = 0; i < 32; ++i) set |= unsigned(words[i] != 0) << i;
        ballot = set;
    }
    return unsigned(answer);
}

template <class T> inline unsigned long long to_word(T value) {
    static_assert(sizeof(T) <= 8, "a warp operation takes at most 8 bytes");
    unsigned long long word = 0;
    __builtin_memcpy(&word, &value, sizeof value);
    return word;
}

// A lane that takes no part has no defined value, and the reader keeps its own.
template <class T> inline T shuffle(unsigned mask, T value, unsigned source, const char* file, unsigned line) {
    if (meet(Shuffle, mask, to_word(value), file, line) >> source & 1) {
        __builtin_memcpy(static_cast<void*>(&value), &words[source], sizeof value);
    }
    return value;
}

// The lanes that read from each other are segments of `width`. Hardware looks at five bits of an operand.
inline unsigned lane_at(int source, int width) { return (lane() & -width) | (source & (width - 1) & 31); }
inline unsigned lane_up(unsigned by, int width) {
    return (lane() & (width - 1)) >= (by & 31) ? lane() - (by & 31) : lane();
}
inline unsigned lane_down(unsigned by, int width) {
    return lane() + (by & 31) <= ((lane() | (width - 1)) & 31) ? lane() + (by & 31) : lane();
}
inline unsigned lane_xor(int bits, int width) {
    return (lane() ^ (bits & 31)) <= (lane() | (width - 1)) ? lane() ^ (bits & 31) : lane();
}

inline unsigned lanes_with(unsigned long long word, unsigned among) {
    unsigned same = 0;
    for (unsigned i = 0; i < 32; ++i) same |= unsigned(words[i] == word) << i;
    return same & among;
}

}  // namespace warpsmith

// Last parameters that tell a function where it was called.
#define WARPSMITH_SITE const char *file = __builtin_FILE(), unsigned line = __builtin_LINE()

inline void __syncwarp(unsigned mask = ~0u, WARPSMITH_SITE) {
    warpsmith::meet(warpsmith::SyncWarp, mask, 0, file, line);
}

// The lanes that are at this line once the rest of the warp has gone as far as it can.
inline unsigned __activemask(WARPSMITH_SITE) {
    unsigned long long site = reinterpret_cast<size_t>(file) ^ static_cast<unsigned long long>(line) << 44;
    return warpsmith::lanes_with(site, warpsmith::meet(warpsmith::Converge, ~0u, site, file, line));
}

inline unsigned __ballot_sync(unsigned mask, int predicate, WARPSMITH_SITE) {
    unsigned lanes = warpsmith::meet(warpsmith::Vote, mask, predicate != 0, file, line);
    return lanes & warpsmith::ballot;
}

inline int __any_sync(unsigned mask, int predicate, WARPSMITH_SITE) {
    return __ballot_sync(mask, predicate, file, line) != 0;
}

inline int __all_sync(unsigned mask, int predicate, WARPSMITH_SITE) {
    return __ballot_sync(mask, !predicate, file, line) == 0;
}

inline int __uni_sync(unsigned mask, int predicate, WARPSMITH_SITE) {
    unsigned lanes = warpsmith::meet(warpsmith::Vote, mask, predicate != 0, file, line);
    return warpsmith::lanes_with(predicate != 0, lanes) == lanes;
}

#define WARPSMITH_SHUFFLE(T, name, Operand, source) \
    inline T name(unsigned mask, T value, Operand operand, int width = 32, WARPSMITH_SITE) { \
        return warpsmith::shuffle(mask, value, warpsmith::source(operand, width), file, line); \
    }

#define WARPSMITH_SHUFFLES(T) \
    WARPSMITH_SHUFFLE(T, __shfl_sync, int, lane_at) \
    WARPSMITH_SHUFFLE(T, __shfl_up_sync, unsigned, lane_up) \
    WARPSMITH_SHUFFLE(T, __shfl_down_sync, unsigned, lane_down) \
    WARPSMITH_SHUFFLE(T, __shfl_xor_sync, int, lane_xor)

#define WARPSMITH_EXCHANGES(T) \
    WARPSMITH_SHUFFLES(T) \
    inline unsigned __match_any_sync(unsigned mask, T value, WARPSMITH_SITE) { \
        unsigned long long word = warpsmith::to_word(value); \
        return warpsmith::lanes_with(word, warpsmith::meet(warpsmith::Match, mask, word, file, line)); \
    } \
    inline unsigned __match_all_sync(unsigned mask, T value, int* all, WARPSMITH_SITE) { \
        unsigned lanes = warpsmith::meet(warpsmith::Match, mask, warpsmith::to_word(value), file, line); \
        *all = warpsmith::lanes_with(warpsmith::to_word(value), lanes) == lanes; \
        return *all ? lanes : 0; \
    }

WARPSMITH_EXCHANGES(int) WARPSMITH_EXCHANGES(unsigned)
WARPSMITH_EXCHANGES(long) WARPSMITH_EXCHANGES(unsigned long)
WARPSMITH_EXCHANGES(long long) WARPSMITH_EXCHANGES(unsigned long long)
WARPSMITH_EXCHANGES(float) WARPSMITH_EXCHANGES(double)

#define WARPSMITH_REDUCE(T, name, combined) \
    inline T name(unsigned mask, T a, WARPSMITH_SITE) { \
        unsigned lanes = warpsmith::meet(warpsmith::Reduce, mask, unsigned(a), file, line); \
        for (lanes &= ~(1u << warpsmith::lane()); lanes; lanes &= lanes - 1) { \
            T b = T(warpsmith::words[__builtin_ctz(lanes)]); \
            a = combined; \
        } \
        return a; \
    }

WARPSMITH_REDUCE(int, __reduce_add_sync, a + b)
WARPSMITH_REDUCE(unsigned, __reduce_add_sync, a + b)
WARPSMITH_REDUCE(int, __reduce_min_sync, a < b ? a : b)
WARPSMITH_REDUCE(unsigned, __reduce_min_sync, a < b ? a : b)
WARPSMITH_REDUCE(int, __reduce_max_sync, a < b ? b : a)
WARPSMITH_REDUCE(unsigned, __reduce_max_sync, a < b ? b : a)
WARPSMITH_REDUCE(unsigned, __reduce_and_sync, a & b)
WARPSMITH_REDUCE(unsigned, __reduce_or_sync, a | b)
WARPSMITH_REDUCE(unsigned, __reduce_xor_sync, a ^ b)
