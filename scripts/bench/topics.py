"""`w2v lda` beside tomotopy and gensim: `python -m scripts.bench.topics CORPUS [-topics K...] [-peers PEER...]`.

All get the same words, the same fixed priors and 2 threads, and are timed as whole processes. The samplers make 200
sweeps, and gensim makes 10 passes. Every coherence is worked out by w2v, from the model's ten top words.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import w2v
from scripts.bench.measure import W2V, Cost, print_header, print_row, run
from w2v.corpus.blocks import file_blocks
from w2v.corpus.chunks import LineChunks
from w2v.corpus.corpus import read_corpus
from w2v.models.lda.coherence import coherence
from w2v.models.lda.flags import LdaSettings

ALPHA, ETA, SWEEPS, SKIPPED = 0.1, 0.01, 200, 100
PEERS = {
    "tomotopy": f"""import tomotopy
model = tomotopy.LDAModel(k=k, alpha={ALPHA}, eta={ETA}, seed=1)
model.optim_interval = 0
for words in documents: model.add_doc(words)
model.train({SWEEPS}, workers=2)
print(json.dumps([model.ll_per_word, [[word for word, _ in model.get_topic_words(n)] for n in range(k)]]))""",
    "gensim": f"""from gensim import corpora, models
index = corpora.Dictionary(documents)
bags = [index.doc2bow(each) for each in documents]
model = models.LdaMulticore(bags, k, index, 2, passes=10, alpha=[{ALPHA}] * k, eta={ETA})
print(json.dumps([None, [[word for word, _ in model.show_topic(n)] for n in range(k)]]))""",
}
START = "import json, sys; k = int(sys.argv[2]); documents = list(filter(None, map(str.split, open(sys.argv[1]))))\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-topics", nargs="+", type=int, default=[100])
    parser.add_argument("-peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        text, model, log, printed = (Path(name, each) for each in ("text", "model", "log", "printed"))
        kept = set(w2v.train(options.corpus, model="lda", topics=2, iter=1, skip_top=SKIPPED).words)
        with options.corpus.open(encoding="utf-8") as lines:
            shortened = (" ".join(word for word in line.split() if word in kept) + "\n" for line in lines)
            text.write_text("".join(shortened), "utf-8")
        corpus = read_corpus(file_blocks([str(text)], LdaSettings()), LdaSettings(), keep_lines=True)
        rows = {word: row for row, word in enumerate(corpus.vocabulary.words)}
        print_header("Topics", "Program", "Seconds", "Peak MB", "Log-likelihood", "NPMI")
        for topics in options.topics:
            flags = f"-topics {topics} -alpha {ALPHA} -eta {ETA} -iter {SWEEPS} -skip-top 0 -threads 2".split()
            cost = run([*W2V, "lda", text, *flags, "-save-model", model, "-log", log])
            likelihood = json.loads(log.read_text().splitlines()[-1])["log_likelihood"]
            npmi = np.mean([topic["coherence"] for topic in w2v.load(model).topics()])
            _print(topics, "w2v with `-log`", cost, likelihood, npmi)
            for peer in options.peers:
                cost = run([sys.executable, "-c", START + PEERS[peer], text, topics], stdout=printed)
                likelihood, words = json.loads(printed.read_text())
                top = np.array([[rows[word] for word in topic] for topic in words])
                npmi = coherence(LineChunks(corpus, 1, 1).in_order(), top, len(rows)).mean()
                _print(topics, peer, cost, likelihood, npmi)


def _print(topics: int, program: str, cost: Cost, likelihood: float | None, npmi: float) -> None:
    scores = f"{likelihood:.3f}" if likelihood else "", f"{npmi:.3f}"
    print_row(topics, program, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", *scores)


if __name__ == "__main__":
    main()
