"""What differs from a release on purpose, each with its reason. Everything else has to stay as it was recorded."""

HELP = {
    "lda -skip-top default 0": "By default, the words that are in too many documents to tell them apart are left out.",
    "quantize -retrain default off": "Every on/off flag takes 0 or 1, and help gives its default as 0.",
    "quantize -qnorm default off": "As for -retrain.",
    "quantize -qout default off": "As for -retrain.",
    "supervised -dim default 100": "Without -lr the classifier is a linear SVM, whose flags depend on the text.",
    "supervised -loss default softmax": "As for -dim.",
    "supervised -wordNgrams default 1": "As for -dim.",
    "supervised -bucket default 2000000": "As for -dim.",
    "supervised -minn default 0": "As for -dim.",
    "supervised -maxn default 0": "As for -dim.",
    "quantize -epoch default 5": "Without -lr, -retrain trains a linear SVM as supervised does.",
    "quantize -lr default 0.05": "As for -epoch.",
    "quantize -label default __label__": "A model that remembers another prefix supplies it.",
}
"""What help no longer says, as `COMMAND FLAG FACT`."""

SPELLINGS = {"-threads": "-thread", "-debug": "-verbose"}
"""The help of fastText's commands lists these flags under fastText's names. The commands take both."""

ANSWERS = {
    "recommend": {"probability": "The recommender ranks by a better estimate than the model's raw prediction."},
}
"""By command, the JSON keys whose values have changed. The keys themselves stay."""


def unknown_word(vector, trained, ngrams):
    """Return what a release's vector for an unknown word is now: the same direction, at fastText's length.

    The releases took the mean of only its `trained` n-grams in `vectors`, and of all `ngrams` in `print-word-vectors`.
    """
    return [value * trained / ngrams for value in vector]
