// Enough of CUDA to run train.cu on the CPU. Each lane is a fiber, so a shuffle really passes values between lanes.
//
// At a shuffle or a vote a lane yields to the next, and the last lane of a warp to the first of the next warp. All
// warps of a launch are thus in the middle of a step at once, with rows that go stale as they do on a GPU.

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__
// Each lane gets the whole array on its own stack, which is enough, since none reads what another wrote there.
#define __shared__
#define __launch_bounds__(...)

struct alignas(16) float4 { float x, y, z, w; };
struct alignas(8) uint2 { unsigned x, y; };
static struct { unsigned x; } threadIdx, blockIdx;

namespace emulator {

constexpr int WARP = 32, STACK = 1 << 17, FINISHED = -1;
enum Result { DONE, DIVERGED, WRONG_ARGUMENTS };

struct Warp {
    void* lanes[WARP][5];
    // Lane 0 offers its next value before lane 31 has taken the last, so two sets take turns.
    uint32_t offered[2][WARP];
    int turn, line;
    Warp *next, *previous;
};

static Warp *warps, *warp;
static void* launcher[5];
static void (*kernel)();
static Result result;

[[noreturn, gnu::noipa]] static void jump(void** to) { __builtin_longjmp(to, 1); }

// Goes on with the next lane. Every lane of a warp has to come here from the same line.
[[noreturn, gnu::always_inline]] static inline void pass_on(int line) {
    if (threadIdx.x == 0) warp->line = line;
    if (warp->line != line) result = DIVERGED, jump(launcher);
    if (++threadIdx.x == WARP) {
        if (line == FINISHED && warp->next == warp) jump(launcher);
        if (line == FINISHED) warp->previous->next = warp->next, warp->next->previous = warp->previous;
        warp->turn ^= 1;
        warp = warp->next;
        threadIdx.x = 0, blockIdx.x = warp - warps;
    }
    jump(warp->lanes[threadIdx.x]);
}

// Returns what all the lanes offered.
[[gnu::noipa]] static const uint32_t* exchange(uint32_t value, int line) {
    warp->offered[warp->turn][threadIdx.x] = value;
    if (!__builtin_setjmp(warp->lanes[threadIdx.x])) pass_on(line);
    return warp->offered[warp->turn ^ 1];
}

static void fiber() {
    if (!__builtin_setjmp(warp->lanes[threadIdx.x])) jump(launcher);
    kernel();
    pass_on(FINISHED);
}

[[gnu::noipa]] static void start_fiber(char* stack) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = stack, context.uc_stack.ss_size = STACK;
    makecontext(&context, fiber, 0);
    if (!__builtin_setjmp(launcher)) setcontext(&context);
}

[[gnu::noipa]] static void run_fibers() {
    if (!__builtin_setjmp(launcher)) jump(warp->lanes[0]);
}

static Result launch(void (*body)(), int count) {
    // The odd distance keeps the stacks' tops out of each other's cache sets.
    constexpr size_t APART = STACK + 1088;
    char* stacks = static_cast<char*>(malloc(APART * WARP * count));
    warps = static_cast<Warp*>(calloc(count, sizeof(Warp)));
    for (int number = 0; number < count; number++) {
        warp = warps + number;
        warp->next = warps + (number + 1) % count, warp->previous = warps + (number + count - 1) % count;
        for (threadIdx.x = 0; threadIdx.x < WARP; threadIdx.x++)
            start_fiber(stacks + APART * (number * WARP + threadIdx.x));
    }
    kernel = body, result = DONE, warp = warps, threadIdx.x = blockIdx.x = 0;
    run_fibers();
    free(warps), free(stacks);
    return result;
}

// As the driver does, takes each argument by value from where its pointer leads.
template <auto KERNEL, class A, class B, class C>
static Result launch(void (*)(A, B, C), int count, void** arguments, const size_t* sizes) {
    static A a;
    static B b;
    static C c;
    if (sizes[0] != sizeof a || sizes[1] != sizeof b || sizes[2] != sizeof c) return WRONG_ARGUMENTS;
    memcpy(&a, arguments[0], sizeof a), memcpy(&b, arguments[1], sizeof b), memcpy(&c, arguments[2], sizeof c);
    return launch([] { KERNEL(a, b, c); }, count);
}

}  // namespace emulator

#define EXPORT(kernel) \
    extern "C" int launch_##kernel(int warps, void** arguments, const size_t* sizes) { \
        return emulator::launch<kernel>(kernel, warps, arguments, sizes); \
    }

template <class T>
static T __shfl_sync(unsigned, T value, int source, int line = __builtin_LINE()) {
    return __builtin_bit_cast(T, emulator::exchange(__builtin_bit_cast(uint32_t, value), line)[source & 31]);
}

template <class T>
static T __shfl_xor_sync(unsigned mask, T value, int distance, int line = __builtin_LINE()) {
    return __shfl_sync(mask, value, threadIdx.x ^ distance, line);
}

static unsigned __ballot_sync(unsigned, bool condition, int line = __builtin_LINE()) {
    const uint32_t* bits = emulator::exchange(unsigned{condition} << threadIdx.x, line);
    unsigned all = 0;
    for (int lane = 0; lane < emulator::WARP; lane++) all |= bits[lane];
    return all;
}

static void __syncwarp(int line = __builtin_LINE()) { emulator::exchange(0, line); }

// Only one fiber runs at a time.
template <class T>
static T atomicAdd(T* address, T value) {
    const T old = *address;
    *address += value;
    return old;
}

static void atomicAdd(float4* to, float4 add) { *to = {to->x + add.x, to->y + add.y, to->z + add.z, to->w + add.w}; }

template <class T> static T __ldg(const T* address) { return *address; }
template <class T> static T __ldcg(const T* address) { return *address; }
static int min(int a, int b) { return a < b ? a : b; }
static int __ffs(unsigned bits) { return __builtin_ffs(bits); }
static int __popc(unsigned bits) { return __builtin_popcount(bits); }
static unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
static float __fdividef(float a, float b) { return a / b; }
#define __expf expf
#define __logf logf
