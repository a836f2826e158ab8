// A vector spread over a warp's registers, and the matrix in which all warps keep theirs.

constexpr int FLOATS = 4 * QUADS;  // In each lane.
constexpr int LOADS_AT_ONCE = QUADS == 1 ? 8 : QUADS <= 3 ? 4 : 1;  // Rows in flight during a sum, as registers allow.

// A lane always has the same columns, so it never has to wait for what another lane wrote. Those past the size are 0.
struct alignas(16) Row {
    float x[FLOATS];

    __device__ void add(float scale, const Row& other) {
#pragma unroll
        for (int i = 0; i < FLOATS; i++) x[i] += scale * other.x[i];
    }

    __device__ Row times(float scale) const {
        Row product = {};
        product.add(scale, *this);
        return product;
    }

    // Returns this lane's part of the dot product.
    __device__ float dot(const Row& other) const {
        float sum = 0;
#pragma unroll
        for (int i = 0; i < FLOATS; i++) sum += x[i] * other.x[i];
        return sum;
    }
};

// Neighbouring lanes take neighbouring packs. From Hopper and CUDA 12.1 on, an atomic operation adds four floats.
#if __CUDA_ARCH__ >= 900 && !(__CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 0)
using Pack = float4;
__device__ inline Pack pack(const float* x) { return {x[0], x[1], x[2], x[3]}; }
__device__ inline void unpack(Pack from, float* x) { x[0] = from.x, x[1] = from.y, x[2] = from.z, x[3] = from.w; }
#else
using Pack = float;
__device__ inline Pack pack(const float* x) { return *x; }
__device__ inline void unpack(Pack from, float* x) { *x = from; }
#endif
constexpr int PACKED = sizeof(Pack) / sizeof(float);

// The input vectors, then the output vectors, then the tree's nodes.
struct Matrix {
    float* floats;
    const float* contention;  // For each row; see contention.py.
    const float* paces;       // For each row, its factor on the rate.
    int size;
    int stride;

    // Returns a row, or zeros for -1. It bypasses the multiprocessor's own cache, which misses what others write.
    __device__ Row read(int row) const {
        Row vector = {};
#pragma unroll
        for (int i = 0; i < FLOATS; i += PACKED)
            if (row >= 0 && column(i) < size) unpack(__ldcg(address(row, i)), vector.x + i);
        return vector;
    }

    __device__ void add(int row, const Row& change) const {
#pragma unroll
        for (int i = 0; i < FLOATS; i += PACKED)
            if (column(i) < size) atomicAdd(address(row, i), pack(change.x + i));
    }

    __device__ float pace(int row) const { return PACED ? __ldg(paces + row) : 1; }

    // Whether a row takes a change. `draw` is uniform up to the rate, so the probability is 1 / (contention * rate).
    __device__ bool admits(int row, float draw) const { return __ldg(contention + row) * draw < 1; }

    __device__ static int column(int i) { return i * LANES + lane() * PACKED; }

    __device__ Pack* address(int row, int i) const {
        return reinterpret_cast<Pack*>(floats + static_cast<long long>(row) * stride + column(i));
    }
};
