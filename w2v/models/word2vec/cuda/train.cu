// word2vec on a GPU. `subsample` thins a batch's chunks in place, and `train` learns from what is left.
//
// The compiler is given QUADS, the vectors' size in units of 128; SLOTS, the input vectors that a warp can hold;
// COMPOSES, whether a word has several rows; and PACED, whether rows have their own factors on the rate.
// The structs that the kernels take are filled in field by field in model.py and batch.py.

#include "warp.cuh"
#include "rows.cuh"
#include "examples.cuh"
#include "inputs.cuh"
#include "step.cuh"

struct GpuModel {
    Matrix matrix;
    Composition composition;
    Objective objective;
    Sampler sampler;
    bool cbow;
};

struct TrainStats {
    Bits words, predictions;
    double loss;
    unsigned spans;  // How many the warps have taken so far.
};

// One warp at work on one span, which is a run of consecutive positions.
struct Trainer {
    const GpuModel& model;
    Inputs inputs;
    float rate = 0, loss = 0;
    int predictions = 0;

    // The mean of the context predicts the word, and every word of the context gets the mean's whole change.
    __device__ void cbow(const Context& context, const Targets& targets) {
        Tile tile(model.matrix, targets, 0, inputs.draw);  // Its rows arrive while the mean is taken.
        Row sum = {}, change = {};
        float weights = 0;
        for (int i = 0; i < context.size(); i++) {
            const float weight = inputs.weight(context[i]);
            sum.add(weight, inputs[context[i]]);
            weights += weight;
        }
        Row mean = sum.times(__fdividef(1, weights));
        for (int next = TILE;; next += TILE) {
            const Row step = tile.learn(mean, rate, loss);
            tile.write(model.matrix);
            mean.add(1, step);  // Hundreds of targets that all pushed it from where it stood would overshoot.
            change.add(1, step);
            if (next >= targets.size()) break;
            tile = Tile(model.matrix, targets, next, inputs.draw);
        }
        for (int i = 0; i < context.size(); i++) inputs[context[i]].add(model.matrix.pace(context[i]), change);
        predictions += 1;
    }

    // Each word of the context predicts the word. They share its targets, which are read and written once.
    __device__ void skipgram(const Context& context, const Targets& targets) {
        for (int first = 0; first < targets.size(); first += TILE) {
            Tile tile(model.matrix, targets, first, inputs.draw);
            for (int i = 0; i < context.size(); i++) {
                Row& input = inputs[context[i]];
                Row hidden = input;
                hidden.add(model.matrix.pace(context[i]), tile.learn(hidden, rate, loss));
                input = hidden;
            }
            tile.write(model.matrix);
        }
        predictions += context.size();
    }

    __device__ void learn_position(const int* words, int length, int center, Bits bits) {
        const Sampler& sampler = model.sampler;
        const Context window = window_at(sampler, words, length, center, bits);
        inputs.draw = rate * low_half(bits) * 0x1p-32f;
        for (int first = window.first; first < window.stop; first += sampler.batch) {
            const Context context = {window.center, first, min(first + sampler.batch, window.stop)};
            const Targets targets = {model.objective, sampler, words[center], random_bits(bits, first)};
            model.cbow ? cbow(context, targets) : skipgram(context, targets);
        }
    }

    // Consecutive spans lie in different chunks, so that the warps are not all in one text with its few topics.
    __device__ void learn_span(const Batch& batch, int number) {
        const Chunk chunk = batch.chunks[number % batch.count];
        const int* words = batch.tokens_of(number % batch.count);
        const int span = number / batch.count, own = chunk.stop - chunk.start, farthest = model.sampler.farthest;
        const int start = chunk.start + own * span / batch.spans;
        const int stop = chunk.start + own * (span + 1) / batch.spans;
        const Bits key = random_bits(~batch.key, chunk.offset);
        const float fall = (batch.first_rate - batch.last_rate) / (batch.count * batch.spans);
        for (int center = start; center < stop; center++) {
            rate = batch.first_rate - fall * (number + __fdividef(center - start, stop - start));
            if (words[center]) learn_position(words, chunk.length, center, random_bits(key, center));
            if (center >= farthest) inputs.release(words[center - farthest]);
        }
        inputs.release_all();
    }
};

// Counts and subsamples the tokens of each chunk, with one warp for each.
extern "C" __global__ void subsample(const GpuModel model, const Batch batch, TrainStats* stats) {
    const Chunk chunk = batch.chunks[blockIdx.x];
    int* tokens = batch.tokens_of(blockIdx.x);
    Bits words = 0;
    for (int position = chunk.start + lane(); position < chunk.stop; position += LANES) words += tokens[position] != 0;
    atomicAdd(&stats->words, words);

    const int start = keep_some(model.sampler, batch.key, chunk.offset, tokens, 0, chunk.start, 0);
    const int stop = keep_some(model.sampler, batch.key, chunk.offset, tokens, chunk.start, chunk.stop, start);
    const int length = keep_some(model.sampler, batch.key, chunk.offset, tokens, chunk.stop, chunk.length, stop);
    // The offset goes on as the key of the chunk's draws. That of its margin could be another chunk's too.
    if (lane() == 0) batch.chunks[blockIdx.x] = {chunk.offset + chunk.start, start, stop, length};
}

// Trains with any number of warps, each taking the next span until none is left.
extern "C" __global__ void __launch_bounds__(LANES, QUADS == 1 ? 16 : 8)
train(const GpuModel model, const Batch batch, TrainStats* stats) {
    __shared__ Slot slots[SLOTS];
    double loss = 0;
    Bits predictions = 0;
    while (true) {
        const int number = from_lane(0, lane() == 0 ? atomicAdd(&stats->spans, 1u) : 0u);
        if (number >= batch.count * batch.spans) break;
        Trainer trainer = {model, {model.matrix, model.composition, slots}};
        trainer.learn_span(batch, number);
        loss += trainer.loss;
        predictions += trainer.predictions;
    }
    if (lane() % GROUP == 0) atomicAdd(&stats->loss, loss);
    if (lane() == 0) atomicAdd(&stats->predictions, predictions);
}
