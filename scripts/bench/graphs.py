"""`w2v walks | w2v train` beside PecanPy and fastnode2vec: `python -m scripts.bench.graphs peers EDGES LABELS`.

EDGES has two nodes on each line, and LABELS a node and its labels. All programs make 10 walks of 80 from each node and
train skip-gram for one epoch with size 128 and window 10. They are timed as whole processes, from edges to vectors.
The peers need NumPy 1, so install them in an environment of their own and name its interpreter with -python.

Micro-F1 follows DeepWalk (Perozzi et al. 2014): logistic regression learns from half of the nodes, and gives each other
node as many labels as it has. It is the mean over several splits, and needs scikit-learn.

`python -m scripts.bench.graphs memory` measures `w2v walks` alone, on large made-up graphs with hubs.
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
RECIPES = {
    "w2v": ("", "-cbow 0 -size 128 -window 10 -min-count 1 -iter 1"),
    "w2v-best": ("-walks 40", "-cbow 0 -window 10 -min-count 1 -iter 1"),
}
"""The flags of `walks` and of `train`. The first pair does the work that the peers do."""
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
    walk_flags, train_flags = RECIPES[program]
    return ["sh", "-c", f"{walks} {walk_flags} | {train} {train_flags}"]


def compare_with_peers(options: argparse.Namespace, folder: Path) -> None:
    """Print the time, the memory and the micro-F1 of each program, for each p and q."""
    print_header("p", "q", "Program", "Seconds", "Peak MB", "Micro-F1")
    for p, q in (pair.split(",") for pair in options.pq):
        for program in options.programs:
            cost = run(command(program, options, p, q, folder / "nodes.vec"))
            score = micro_f1(folder / "nodes.vec", options.labels)
            print_row(p, q, program, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", f"{score:.1f}")


def write_hubs(path: Path, edges: int) -> np.ndarray:
    """Write a graph with ten edges to a node, whose degrees follow a power law, and return the degrees."""
    random, nodes = np.random.default_rng(1), edges // 10
    names = np.char.zfill(random.permutation(nodes).astype("S9"), 8).astype("S9").view(np.uint8).reshape(-1, 9)
    degrees = np.zeros(nodes, np.int64)
    with path.open("wb") as file:
        for _ in range(10):
            ends = np.stack([random.permutation(nodes), (nodes * random.random(nodes) ** 4).astype(int)], axis=1)
            degrees += np.bincount(ends.ravel(), minlength=nodes)
            rows = names[ends]
            rows[:, :, -1] = list(b" \n")
            file.write(rows.data)
    return degrees


def measure_memory(options: argparse.Namespace, folder: Path) -> None:
    """Print what one walk of 10 from each node takes, beside the size of a table of second-order steps."""
    print_header("Edges", "Largest degree", "Second-order steps", "Seconds", "Peak MB")
    for edges in options.edges:
        degrees = write_hubs(folder / "edges.txt", edges)
        flags = ["-p", 0.25, "-q", 4, "-walks", 1, "-length", 10, "-threads", options.threads]
        seconds, megabytes = run([*W2V, "walks", folder / "edges.txt", *flags])
        print_row(f"{edges:,}", f"{degrees.max():,}", f"{degrees @ degrees:.1e}", f"{seconds:.1f}", f"{megabytes:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-threads", default="2")
    jobs = parser.add_subparsers(required=True)
    peers, memory = jobs.add_parser("peers"), jobs.add_parser("memory")
    peers.set_defaults(job=compare_with_peers)
    peers.add_argument("edges", type=Path)
    peers.add_argument("labels", type=Path)
    peers.add_argument("-python", default=sys.executable, help="the interpreter that has the peers")
    peers.add_argument("-programs", nargs="+", choices=[*RECIPES, *PEERS], default=[*RECIPES, *PEERS])
    peers.add_argument("-pq", nargs="+", default=["1,1", "0.25,0.25"], help="pairs of -p and -q")
    memory.set_defaults(job=measure_memory)
    memory.add_argument("-edges", nargs="+", type=int, default=[5_000_000, 50_000_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.job(options, Path(folder))


if __name__ == "__main__":
    main()
