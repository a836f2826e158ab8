// The input vectors of the words in a warp's window.
//
// A word is loaded into a slot of shared memory when it is first needed, and trained there. Its change goes back to
// the matrix as it leaves the window, so its row is read and written once and not for every window that holds it
// (Randall, Allen and Ge 2021). With subwords or -freeze a word is the mean of several rows, and each of the trainable
// ones gets the whole change, as in fastText.

// Word w has rows[offsets[w] : offsets[w + 1]].
struct SubwordRows {
    const long long* offsets;
    const int* rows;

    __device__ int count(int word) const { return __ldg(offsets + word + 1) - __ldg(offsets + word); }

    // Gives each lane one of a word's rows from number `first` on, or -1 past their end.
    __device__ int spread(int word, int first) const {
        return first + lane() < count(word) ? __ldg(rows + __ldg(offsets + word) + first + lane()) : -1;
    }
};

struct Composition {
    SubwordRows parts, trainable_parts;
};

struct Slot {
    Row vector[LANES], original[LANES];
};

struct Inputs {
    const Matrix& matrix;
    const Composition& composition;
    Slot* slots;
    float draw = 0;  // The current position's random number, for `Matrix::admits`.
    int held = 0;    // The word in the slot that has this lane's number. </s> is never an input, so 0 is none.

    __device__ Row& operator[](int word) {
        const int slot = first_lane_where(held == word);
        return slots[slot >= 0 ? slot : load(word)].vector[lane()];
    }

    // A mean of means is the mean of all their rows, so in CBOW a longer word weighs more.
    __device__ float weight(int word) const { return COMPOSES ? composition.parts.count(word) : 1; }

    __device__ void release(int word) {
        const int slot = first_lane_where(held == word);
        if (word && slot >= 0) write_back(slot);
    }

    __device__ void release_all() {
        for (unsigned used = lanes_where(held); used; used &= used - 1) write_back(__ffs(used) - 1);
    }

    // Returns the word's new slot. In a window of more words than slots, it displaces another.
    __device__ int load(int word) {
        int slot = first_lane_where(!held && lane() < SLOTS);
        if (slot < 0) write_back(slot = word % SLOTS);
        if (lane() == slot) held = word;
        slots[slot].vector[lane()] = slots[slot].original[lane()] = COMPOSES ? compose(word) : matrix.read(word);
        return slot;
    }

    __device__ Row compose(int word) const {
        const int count = composition.parts.count(word);
        Row sum = {};
        for (int first = 0; first < count; first += LANES) {
            const int row = composition.parts.spread(word, first);
            for (int source = 0; source < min(count - first, LANES); source += LOADS_AT_ONCE) {
                Row rows[LOADS_AT_ONCE];
#pragma unroll
                for (int i = 0; i < LOADS_AT_ONCE; i++) rows[i] = matrix.read(from_lane(source + i, row));
#pragma unroll
                for (int i = 0; i < LOADS_AT_ONCE; i++) sum.add(1, rows[i]);
            }
        }
        return sum.times(__fdividef(1, count));
    }

    // Adds what a slot has learned to the matrix, and frees it.
    __device__ void write_back(int slot) {
        const int word = from_lane(slot, held);
        if (lane() == slot) held = 0;
        Row change = slots[slot].vector[lane()];
        change.add(-1, slots[slot].original[lane()]);
        if (COMPOSES) add_to_rows(word, change);
        else if (matrix.admits(word, draw)) matrix.add(word, change);
    }

    __device__ void add_to_rows(int word, const Row& change) const {
        for (int first = 0; first < composition.trainable_parts.count(word); first += LANES) {
            const int row = composition.trainable_parts.spread(word, first);
            for (unsigned due = lanes_where(row >= 0 && matrix.admits(row, draw)); due; due &= due - 1)
                matrix.add(from_lane(__ffs(due) - 1, row), change);
        }
    }
};
