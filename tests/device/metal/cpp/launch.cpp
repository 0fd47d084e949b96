// Runs the shader in `shader.metal`, with a thread of the system for each of a block's. The blocks take turns.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "shader.metal"

namespace {

const int MOST_THREADS = 1024, GUARD_BYTES = 64, UNWRITTEN = 0xa5, SECONDS_TO_WAIT = 120;

// The threads of a block, or the lanes of a warp.
struct Group {
    pthread_cond_t over;
    uint running, waiting, round;
    // How many were at the last meeting.
    uint attended;
    int line;
    // Those of the meeting at hand, and of the last that is over. Only a warp uses them.
    struct { uint lanes, words[32]; } given, result;
};

// The block that runs. `lock` guards the groups and the fault.
struct Block {
    const uint* arguments;
    uchar* shared;
    uint3 index, dim, grid_dim;
    uint threads;
    pthread_mutex_t lock;
    Group all, warps[MOST_THREADS / 32];
    const char* fault;
};

struct Thread {
    Block* block;
    uint index;
    pthread_t handle;
};

thread_local Thread* me;

void end_meeting_if_full(Group& group) {
    if (group.waiting == 0 || group.waiting < group.running) return;
    group.result = group.given;
    group.attended = group.waiting;
    group.given.lanes = group.waiting = 0;
    group.round++;
    pthread_cond_broadcast(&group.over);
}

// The caller holds the lock.
void meet(Group& group, int line) {
    if (group.waiting > 0 && group.line != line) me->block->fault = "threads meet from different places";
    group.line = line;
    group.waiting++;
    const uint round = group.round;
    const timespec limit = {time(nullptr) + SECONDS_TO_WAIT, 0};
    end_meeting_if_full(group);
    while (group.round == round) {
        if (pthread_cond_timedwait(&group.over, &me->block->lock, &limit) != 0) {
            fprintf(stderr, "thread %u waits for ever at line %d of a shader\n", me->index, line);
            abort();
        }
    }
}

// Apple's GPUs may take subnormal numbers for zero.
void flush_subnormals() {
#if defined(__SSE__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
}

void* run_thread(void* own) {
    me = static_cast<Thread*>(own);
    Block& block = *me->block;
    flush_subnormals();
    run(block.arguments, block.shared, me->index, block.index, block.dim, block.grid_dim);
    pthread_mutex_lock(&block.lock);
    Group* groups[] = {&block.all, &block.warps[me->index / 32]};
    for (Group* group : groups) {
        group->running--;
        end_meeting_if_full(*group);
    }
    pthread_mutex_unlock(&block.lock);
    return nullptr;
}

void run_block(Block& block, uint shared_bytes) {
    memset(block.shared, UNWRITTEN, shared_bytes + GUARD_BYTES);
    Thread threads[MOST_THREADS];
    block.all.running = block.threads;
    for (uint index = 0; index < block.threads; index++) block.warps[index / 32].running++;
    for (uint index = 0; index < block.threads; index++) {
        threads[index] = {&block, index, {}};
        if (pthread_create(&threads[index].handle, nullptr, run_thread, &threads[index]) != 0) abort();
    }
    for (uint index = 0; index < block.threads; index++) pthread_join(threads[index].handle, nullptr);
    for (uint at = shared_bytes; at < shared_bytes + GUARD_BYTES; at++) {
        if (block.shared[at] != UNWRITTEN) block.fault = "it writes beyond its shared memory";
    }
}

}

void meet_block(int line) {
    Block& block = *me->block;
    pthread_mutex_lock(&block.lock);
    meet(block.all, line);
    if (block.all.attended < block.threads) block.fault = "a thread ends before a barrier";
    pthread_mutex_unlock(&block.lock);
}

uint meet_warp(int line, uint word, uint (&words)[32]) {
    Group& warp = me->block->warps[me->index / 32];
    pthread_mutex_lock(&me->block->lock);
    warp.given.lanes |= 1u << me->index % 32;
    warp.given.words[me->index % 32] = word;
    meet(warp, line);
    memcpy(words, warp.result.words, sizeof words);
    const uint lanes = warp.result.lanes;
    pthread_mutex_unlock(&me->block->lock);
    return lanes;
}

// Returns null, or what the shader did that Metal leaves undefined. A block has at most `MOST_THREADS`.
extern "C" const char* launch(const uint* arguments, const uint3* grid, const uint3* dim, uint shared_bytes) {
    Block block = {};
    block.arguments = arguments;
    block.shared = static_cast<uchar*>(aligned_alloc(16, (shared_bytes + GUARD_BYTES + 15) / 16 * 16));
    block.dim = *dim;
    block.grid_dim = *grid;
    block.threads = (*dim)[0] * (*dim)[1] * (*dim)[2];
    pthread_mutex_init(&block.lock, nullptr);
    pthread_cond_init(&block.all.over, nullptr);
    for (Group& warp : block.warps) pthread_cond_init(&warp.over, nullptr);
    const uint width = (*grid)[0], height = (*grid)[1];
    for (uint number = 0; number < width * height * (*grid)[2]; number++) {
        block.index = {{number % width, number / width % height, number / width / height}};
        run_block(block, shared_bytes);
    }
    free(block.shared);
    return block.fault;
}
