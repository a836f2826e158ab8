// From a batch's tokens to predictions: which tokens stay, how far a window reaches, and which words are noise.

using Bits = unsigned long long;

// SplitMix64 as in jit/random.py: a draw depends on its position in the run, and not on the warp that makes it.
__device__ inline Bits random_bits(Bits key, Bits counter) {
    Bits bits = key + counter * 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

// Returns a number below `limit` from the high half of the bits, which leaves the low half for a second draw.
__device__ inline int below(Bits bits, int limit) { return __umulhi(bits >> 32, limit); }
__device__ inline unsigned low_half(Bits bits) { return static_cast<unsigned>(bits); }

struct Chunk {
    long long offset;  // The position of its first token in the corpus.
    int start, stop;   // Its own tokens, between the margins.
    int length;
};

struct Batch {
    int* tokens;  // Each chunk has `capacity` of them.
    Chunk* chunks;
    Bits key;
    int count;
    int capacity;
    int spans;  // In each chunk.
    float first_rate, last_rate;

    __device__ int* tokens_of(int chunk) const { return tokens + static_cast<long long>(chunk) * capacity; }
};

struct Sampler {
    const unsigned* keep;
    const uint2* noise;  // The alias table: a threshold and another word for each word.
    int words;
    int window;
    int farthest;  // Less than the window, if no sentence is as long.
    int batch;
    bool shrinks, left, right;

    __device__ int draw_noise(Bits bits) const {
        const int slot = below(bits, words);
        const uint2 alias = __ldg(noise + slot);
        return low_half(bits) < alias.x ? slot : alias.y;
    }
};

// Moves what subsampling keeps of tokens[start:stop] down to tokens[kept:]. Returns the new `kept`.
// A token's fate follows from its position in the corpus, so two chunks agree about the margin that they share.
__device__ inline int keep_some(const Sampler& sampler, Bits key, long long offset, int* tokens, int start, int stop,
                                int kept) {
    for (int first = start; first < stop; first += LANES) {
        const int position = first + lane(), word = position < stop ? tokens[position] : 0;
        const bool stays = position < stop && low_half(random_bits(key, offset + position)) <= sampler.keep[word];
        const unsigned staying = lanes_where(stays);
        __syncwarp();  // A lane may write where another has just read.
        if (stays) tokens[kept + __popc(staying & ((1u << lane()) - 1))] = word;
        kept += __popc(staying);
    }
    return kept;
}

// Some of the words around a center, without the center itself.
struct Context {
    const int* center;
    int first, stop;  // Counted from the center: -1 is the word before it, and 0 the word after.

    __device__ int size() const { return stop - first; }
    __device__ int operator[](int index) const { return __ldg(center + first + index + (first + index >= 0)); }
};

// How many words follow the center in one direction before the sentence ends, up to `most`.
__device__ inline int extent(const int* center, int direction, int most) {
    for (int seen = 0; seen < most; seen += LANES) {
        const int distance = seen + lane() + 1;
        const int end = first_lane_where(distance > most || !__ldg(center + direction * distance));
        if (end >= 0) return seen + end;
    }
    return most;
}

__device__ inline Context window_at(const Sampler& sampler, const int* words, int length, int center, Bits bits) {
    const int reach = sampler.shrinks ? 1 + below(bits, sampler.window) : sampler.window;
    const int before = extent(words + center, -1, min(reach * sampler.left, center));
    const int after = extent(words + center, 1, min(reach * sampler.right, length - 1 - center));
    return {words + center, -before, after};
}
