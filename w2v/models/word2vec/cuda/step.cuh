// The one gradient step behind every variant: input vectors h against a tile of output vectors u.
//
//     gradients  g = rate * sign * sigmoid(-sign * h . u)    sign is +1 for a right answer and -1 for a wrong one
//     update     h += r sum of g u,  u += r sum of g h            r is that row's pace

// A tile's targets and their changes stay in registers, so longer rows make a smaller tile.
constexpr int TILE = QUADS <= 3 ? 6 : QUADS <= 4 ? 3 : 1;
// Each target has a group of lanes, which draws it and works out its gradient.
constexpr int GROUPS = TILE > 4 ? 8 : TILE > 1 ? 4 : 1, GROUP = LANES / GROUPS;

struct Objective {
    const int* paths;  // As `Tables.paths`.
    int path_stride;   // 0 without hierarchical softmax.
    int sampled;       // The word and its negatives, or 0 without negative sampling.
    int first_output, first_node;
};

struct Target {
    int row;
    float sign;  // 0 if there is no such target.
};

// What the prediction of one word is scored against.
struct Targets {
    const Objective& objective;
    const Sampler& sampler;
    int word;
    Bits key;

    __device__ const int* path() const {
        return objective.paths + static_cast<long long>(word) * objective.path_stride;
    }

    __device__ int size() const { return objective.sampled + (objective.path_stride ? __ldg(path()) : 0); }

    __device__ Target operator[](int index) const {
        if (index >= objective.sampled) {
            const int decision = __ldg(path() + 1 + index - objective.sampled);
            return {objective.first_node + (decision >> 1), decision & 1 ? -1.f : 1.f};
        }
        if (index == 0) return {objective.first_output + word, 1};
        // As in the C tool, a draw of the word itself is skipped and not drawn again.
        const int noise = sampler.draw_noise(random_bits(key, index));
        return {objective.first_output + noise, noise == word ? 0.f : -1.f};
    }
};

// Some targets in registers. Their changes add up there, and go to the matrix at once.
struct Tile {
    Target own = {};  // That of this lane's group.
    bool admitted;
    Row vectors[TILE], changes[TILE] = {};

    __device__ Tile(const Matrix& matrix, const Targets& targets, int first, float draw) {
        const int group = lane() / GROUP;
        if (group < TILE && first + group < targets.size()) own = targets[first + group];
        admitted = own.sign != 0 && matrix.admits(own.row, draw);
        const int wanted = own.sign != 0 ? own.row : -1;
#pragma unroll
        for (int t = 0; t < TILE; t++) vectors[t] = matrix.read(from_lane(t * GROUP, wanted));
    }

    // Returns the change for `hidden`. Each lane of a group adds its target's loss to `loss`.
    __device__ Row learn(const Row& hidden, float rate, float& loss) {
        float products[GROUPS] = {};
#pragma unroll
        for (int t = 0; t < TILE; t++) products[t] = hidden.dot(vectors[t]);

        // Both the loss and the gradient are made from e^-|margin|, which cannot overflow and which passes NaN on.
        const float margin = own.sign * sum_to_groups(products), decay = __expf(-fabsf(margin));
        const float own_gradient = rate * own.sign * __fdividef(margin > 0 ? decay : 1, 1 + decay);
        loss += fabsf(own.sign) * (fmaxf(-margin, 0) + __logf(1 + decay));

        Row change = {};
#pragma unroll
        for (int t = 0; t < TILE; t++) {
            const float gradient = from_lane(t * GROUP, own_gradient);
            change.add(gradient, vectors[t]);
            changes[t].add(gradient, hidden);
        }
        return change;
    }

    __device__ void write(const Matrix& matrix) const {
        const int due = admitted ? own.row : -1;
#pragma unroll
        for (int t = 0; t < TILE; t++) {
            const int row = from_lane(t * GROUP, due);
            if (row >= 0) matrix.add(row, PACED ? changes[t].times(matrix.pace(row)) : changes[t]);
        }
    }
};
