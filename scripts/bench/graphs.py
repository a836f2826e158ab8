"""`w2v walks | w2v train` beside PecanPy and fastnode2vec: `python -m scripts.bench.graphs EDGES LABELS`.

EDGES has two nodes on each line, and LABELS a node and its labels. All programs make 10 walks of 80 from each node and
train skip-gram for one epoch with size 128 and window 10. They are timed as whole processes, from edges to vectors.
The peers need NumPy 1, so install them in an environment of their own and name its interpreter with -python.

Micro-F1 follows DeepWalk (Perozzi et al. 2014): logistic regression learns from half of the nodes, and gives each other
node as many labels as it has. It is the mean over several splits, and needs scikit-learn.
"""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

import w2v
from scripts.bench.measure import W2V, print_header, print_row, run

SPLITS = 5
TRAINING = {
    "w2v": "-cbow 0 -size 128 -window 10 -min-count 1 -iter 1",
    "w2v-recipe": "-cbow 0 -size 128 -window 10 -min-count 1 -iter 1",
}
START = """import sys
edges, output, p, q, threads = *sys.argv[1:3], *map(float, sys.argv[3:5]), int(sys.argv[5])
"""
PEERS = {
    "PecanPy": """from pecanpy import cli
mode = "FirstOrderUnweighted" if p == q == 1 else "SparseOTF"
sys.argv[1:] = map(str, [
    "--input", edges, "--output", output, "--mode", mode, "--p", p, "--q", q, "--workers", threads, "--delimiter", " "
])
cli.main()""",
    "fastnode2vec": """from fastnode2vec import Graph, Node2Vec
graph = Graph([line.split() for line in open(edges)], directed=False, weighted=False, verbose=False)
model = Node2Vec(graph, dim=128, walk_length=80, window=10, p=p, q=q, workers=threads)
model.train(epochs=10, verbose=False)  # Each of its epochs is one walk from every node.
model.wv.save_word2vec_format(output)""",
}


def micro_f1(vectors: Path, labels: Path) -> float:
    """Return the percentage of labels that a classifier on the vectors gets right."""
    rows = [line.split() for line in labels.read_text().splitlines()]
    features = w2v.load(vectors)[[row[0] for row in rows]]
    truth = MultiLabelBinarizer().fit_transform([row[1:] for row in rows])
    scores = []
    for seed in range(SPLITS):
        known, hidden = np.array_split(np.random.default_rng(seed).permutation(len(rows)), 2)
        classifier = OneVsRestClassifier(LogisticRegression(max_iter=1000)).fit(features[known], truth[known])
        ranks = (-classifier.decision_function(features[hidden])).argsort(axis=1).argsort(axis=1)
        chosen = ranks < truth[hidden].sum(axis=1, keepdims=True)
        scores.append(truth[hidden][chosen].mean())  # As many are chosen as are true, so precision is F1.
    return 100 * float(np.mean(scores))


def command(program: str, options: argparse.Namespace, p: str, q: str, output: Path) -> list[object]:
    """Return the command with which a program turns the edges into vectors."""
    if program in PEERS:
        return [options.python, "-c", START + PEERS[program], options.edges, output, p, q, options.threads]
    walks = shlex.join([*W2V, "walks", str(options.edges), "-p", p, "-q", q, "-threads", options.threads])
    train = shlex.join([*W2V, "train", "-", "-output", str(output), "-threads", options.threads])
    return ["sh", "-c", f"{walks} | {train} {TRAINING[program]}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("edges", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("-python", default=sys.executable, help="the interpreter that has the peers")
    parser.add_argument("-programs", nargs="+", choices=[*TRAINING, *PEERS], default=[*TRAINING, *PEERS])
    parser.add_argument("-pq", nargs="+", default=["1,1", "0.25,0.25"], help="pairs of -p and -q")
    parser.add_argument("-threads", default="2")
    options = parser.parse_args()
    print_header("p", "q", "Program", "Seconds", "Peak MB", "Micro-F1")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "nodes.vec")
        for p, q in (pair.split(",") for pair in options.pq):
            for program in options.programs:
                cost = run(command(program, options, p, q, output))
                score = micro_f1(output, options.labels)
                print_row(p, q, program, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", f"{score:.1f}")


if __name__ == "__main__":
    main()
