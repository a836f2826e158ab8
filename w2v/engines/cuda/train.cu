// word2vec on a card. `subsample` thins a slab's chunks in place, and `train` learns from what is left.
//
// The compiler is given QUADS, the vectors' size in units of 128, and COMPOSES, whether a word has several rows.
// The structs that the kernels take are filled in field by field in network.py and slab.py.

#include "warp.cuh"
#include "rows.cuh"
#include "examples.cuh"
#include "inputs.cuh"
#include "step.cuh"

struct Network {
    Matrix matrix;
    Composition composition;
    Objective objective;
    Sampler sampler;
    bool cbow;
};

struct Tally {
    Bits words, predictions;
    double loss;
    unsigned stretches;  // Taken so far.
};

struct Trainer {
    const Network& network;
    Inputs inputs;
    float rate = 0, loss = 0;
    int predictions = 0;

    // The mean of the context predicts the word, and every word of the context gets the mean's whole change.
    __device__ void cbow(const Context& context, const Targets& targets) {
        Row sum = {}, change = {};
        float weights = 0;
#pragma unroll Inputs::READS_AT_ONCE
        for (int i = 0; i < context.size(); i++) {
            const float weight = inputs.weight(context[i]);
            sum.add(weight, inputs.read(context[i]));
            weights += weight;
        }
        Row mean = sum.times(1 / weights);
        for (int first = 0; first < targets.size(); first += TILE) {
            Tile tile(network.matrix, targets, first, inputs.luck);
            const Row step = tile.learn(mean, rate, loss);
            tile.write(network.matrix);
            mean.add(1, step);  // Hundreds of targets that all pushed it from where it stood would overshoot.
            change.add(1, step);
        }
        for (int i = 0; i < context.size(); i++) inputs.add(context[i], change);
        predictions += 1;
    }

    // Each word of the context predicts the word. They share its targets, which are read and written once.
    __device__ void skipgram(const Context& context, const Targets& targets) {
        for (int first = 0; first < targets.size(); first += TILE) {
            Tile tile(network.matrix, targets, first, inputs.luck);
            Row next = inputs.read(context[0]);
            for (int i = 0; i < context.size(); i++) {
                const Row hidden = next;
                if (i + 1 < context.size()) next = inputs.read(context[i + 1]);  // On its way during this step.
                inputs.add(context[i], tile.learn(hidden, rate, loss));
            }
            tile.write(network.matrix);
        }
        predictions += context.size();
    }

    __device__ void learn_position(const int* words, int length, int center, Bits bits) {
        const Sampler& sampler = network.sampler;
        const Context window = window_at(sampler, words, length, center, bits);
        inputs.luck = rate * low_half(bits) * 0x1p-32f;
        for (int first = window.first; first < window.stop; first += sampler.batch) {
            const Context context = {window.center, first, min(first + sampler.batch, window.stop)};
            const Targets targets = {network.objective, sampler, words[center], random_bits(bits, first)};
            network.cbow ? cbow(context, targets) : skipgram(context, targets);
        }
    }

    // Consecutive stretches lie in different chunks, so that the warps are not all in one text with its few topics.
    __device__ void learn_stretch(const Slab& slab, int number) {
        const Chunk chunk = slab.chunks[number % slab.count];
        const int* words = slab.tokens_of(number % slab.count);
        const int stretch = number / slab.count, own = chunk.stop - chunk.start, farthest = network.sampler.farthest;
        const int start = chunk.start + own * stretch / slab.stretches;
        const int stop = chunk.start + own * (stretch + 1) / slab.stretches;
        const Bits key = random_bits(~slab.key, chunk.offset);
        const float fall = (slab.first_rate - slab.last_rate) / (slab.count * slab.stretches);
        for (int center = start; center < stop; center++) {
            rate = slab.first_rate - fall * (number + __fdividef(center - start, stop - start));
            if (words[center]) learn_position(words, chunk.length, center, random_bits(key, center));
            if (center >= farthest) inputs.release(words[center - farthest]);
        }
        inputs.release_all();
    }
};

// A warp for each chunk.
extern "C" __global__ void subsample(const Network network, const Slab slab, Tally* tally) {
    const Chunk chunk = slab.chunks[blockIdx.x];
    int* tokens = slab.tokens_of(blockIdx.x);
    Bits words = 0;
    for (int position = chunk.start + lane(); position < chunk.stop; position += LANES) words += tokens[position] != 0;
    atomicAdd(&tally->words, words);

    const int start = keep_some(network.sampler, slab.key, chunk.offset, tokens, 0, chunk.start, 0);
    const int stop = keep_some(network.sampler, slab.key, chunk.offset, tokens, chunk.start, chunk.stop, start);
    const int length = keep_some(network.sampler, slab.key, chunk.offset, tokens, chunk.stop, chunk.length, stop);
    // The offset goes on as the key of the chunk's draws. That of its margin could be another chunk's too.
    if (lane() == 0) slab.chunks[blockIdx.x] = {chunk.offset + chunk.start, start, stop, length};
}

// Any number of warps, each taking the next stretch until none is left. The bounds let 16 share a multiprocessor.
extern "C" __global__ void __launch_bounds__(LANES, QUADS == 1 ? 16 : 8)
train(const Network network, const Slab slab, Tally* tally) {
    double loss = 0;
    Bits predictions = 0;
    while (true) {
        const int number = from_lane(0, lane() == 0 ? atomicAdd(&tally->stretches, 1u) : 0u);
        if (number >= slab.count * slab.stretches) break;
        Trainer trainer = {network, {network.matrix, network.composition}};
        trainer.learn_stretch(slab, number);
        loss += trainer.loss;
        predictions += trainer.predictions;
    }
    if (lane() % GROUP == 0) atomicAdd(&tally->loss, loss);
    if (lane() == 0) atomicAdd(&tally->predictions, predictions);
}
