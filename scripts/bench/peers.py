"""One training run of gensim or fastText, as a process to time: `python -m scripts.bench.peers PEER FLAGS...`.

Both take w2v's flags and leave text vectors in -output. fastText also writes its .bin, as its command does.
"""

import sys


def gensim(flags: dict[str, str]) -> None:
    from gensim.models import Word2Vec

    cbow = flags.get("-cbow", "1") == "1"
    alpha = 0.05 if cbow else 0.025
    model = Word2Vec(
        corpus_file=flags["-train"],
        workers=int(flags["-threads"]),
        seed=int(flags["-seed"]),
        sg=not cbow,
        hs=int(flags.get("-hs", 0)),
        negative=int(flags.get("-negative", 5)),
        vector_size=int(flags.get("-size", 100)),
        window=int(flags.get("-window", 5)),
        sample=float(flags.get("-sample", 1e-3)),
        min_count=int(flags.get("-min-count", 5)),
        epochs=int(flags.get("-iter", 5)),
        alpha=alpha,
        min_alpha=alpha * 1e-4,
    )
    model.wv.save_word2vec_format(flags["-output"])


def fasttext(flags: dict[str, str]) -> None:
    import fasttext

    model = fasttext.train_unsupervised(
        flags["-train"], model=flags["-model"], thread=int(flags["-threads"]), verbose=0
    )
    model.save_model(flags["-output"].removesuffix(".vec") + ".bin")
    with open(flags["-output"], "w", encoding="utf-8") as output:
        print(len(model.words), model.get_dimension(), file=output)
        layout = " %.5g" * model.get_dimension()
        output.writelines(f"{word}{layout % tuple(model[word].tolist())}\n" for word in model.words)


if __name__ == "__main__":
    {"gensim": gensim, "fasttext": fasttext}[sys.argv[1]](dict(zip(sys.argv[2::2], sys.argv[3::2], strict=True)))
