// The input vector of a word: its row of the matrix, or with subwords and -freeze the mean of several rows.

// Word w has rows[offsets[w] : offsets[w + 1]].
struct Parts {
    const long long* offsets;
    const int* rows;
};

struct Composition {
    Parts parts, trainable_parts;
    Row* scratch;  // For each warp and slot, the vector as it is and as it was composed.
};

#if !COMPOSES

struct Inputs {
    static constexpr int READS_AT_ONCE = LOADS_AT_ONCE;
    const Matrix& matrix;
    const Composition& composition;
    float luck = 0;  // Of the position in hand, for `Matrix::admits`.

    __device__ Row read(int word) { return matrix.read(word); }
    __device__ float weight(int) const { return 1; }
    __device__ void add(int word, const Row& change) {
        if (matrix.admits(word, luck)) matrix.add(word, change);
    }
    __device__ void release(int) {}
    __device__ void release_all() {}
};

#else

// A word is composed into a slot when it is first needed, and trained there. As it leaves the window, each of its rows
// gets the whole change, as in fastText. Going to the rows for every pair would take six times the memory traffic.
struct Inputs {
    static constexpr int READS_AT_ONCE = 1;
    const Matrix& matrix;
    const Composition& composition;
    float luck = 0;
    int held = 0;  // The word in the slot that has this lane's number. </s> is never an input, so 0 is none.

    __device__ Row read(int word) { return *vector(slot_of(word)); }

    // A mean of means is the mean of all their rows, so in CBOW a longer word weighs more.
    __device__ float weight(int word) const {
        return static_cast<int>(composition.parts.offsets[word + 1] - composition.parts.offsets[word]);
    }

    __device__ void add(int word, const Row& change) { vector(slot_of(word))->add(1, change); }

    __device__ void release(int word) {
        const int slot = first_lane_where(held == word);
        if (word && slot >= 0) vacate(slot);
    }

    __device__ void release_all() {
        for (unsigned slots = lanes_where(held); slots; slots &= slots - 1) vacate(__ffs(slots) - 1);
    }

    __device__ int slot_of(int word) {
        int slot = first_lane_where(held == word);
        if (slot >= 0) return slot;
        slot = first_lane_where(!held);
        if (slot < 0) vacate(slot = word % LANES);
        if (lane() == slot) held = word;
        *vector(slot) = *original(slot) = compose(word);
        return slot;
    }

    __device__ Row compose(int word) const {
        const Parts& parts = composition.parts;
        Row sum = {};
#pragma unroll LOADS_AT_ONCE
        for (long long part = parts.offsets[word]; part < parts.offsets[word + 1]; part++)
            sum.add(1, matrix.read(__ldg(parts.rows + part)));
        return sum.times(1 / weight(word));
    }

    __device__ void vacate(int slot) {
        const Parts& parts = composition.trainable_parts;
        const int word = from_lane(slot, held);
        Row change = *vector(slot);
        change.add(-1, *original(slot));
        for (long long first = parts.offsets[word], stop = parts.offsets[word + 1]; first < stop; first += LANES) {
            const int row = first + lane() < stop ? __ldg(parts.rows + first + lane()) : -1;
            for (unsigned due = lanes_where(row >= 0 && matrix.admits(row, luck)); due; due &= due - 1)
                matrix.add(from_lane(__ffs(due) - 1, row), change);
        }
        if (lane() == slot) held = 0;
    }

    __device__ Row* vector(int slot) const {
        return composition.scratch + 2 * LANES * (LANES * blockIdx.x + slot) + lane();
    }
    __device__ Row* original(int slot) const { return vector(slot) + LANES; }
};

#endif
