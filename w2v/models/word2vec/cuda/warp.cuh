// What the 32 lanes of a warp do together. A block is one warp, and every lane takes the same way through a kernel.

constexpr int LANES = 32;
constexpr unsigned ALL_LANES = 0xFFFFFFFF;

__device__ inline int lane() { return threadIdx.x; }

template <class T>
__device__ inline T from_lane(int source, T value) { return __shfl_sync(ALL_LANES, value, source); }

// A bit for each lane.
__device__ inline unsigned lanes_where(bool condition) { return __ballot_sync(ALL_LANES, condition); }

// -1 if there is none.
__device__ inline int first_lane_where(bool condition) { return __ffs(lanes_where(condition)) - 1; }

// Sums COUNT values over the lanes, COUNT being a power of two. The i-th group of LANES / COUNT lanes gets sum i.
// In each round a lane hands half of its values to a partner, so eight sums take 9 shuffles and not 40.
template <int COUNT>
__device__ inline float sum_to_groups(float (&values)[COUNT]) {
#pragma unroll
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        const int half = COUNT * distance / LANES;
        const bool upper = lane() & distance;
#pragma unroll
        for (int i = 0; i < (COUNT + 1) / 2; i++) {
            if (i > 0 && i >= half) break;
            const float low = values[i], high = values[i + half];
            values[i] = (upper ? high : low) + __shfl_xor_sync(ALL_LANES, upper ? low : high, distance);
        }
    }
    return values[0];
}
