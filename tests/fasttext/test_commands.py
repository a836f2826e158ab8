"""fastText's commands that print vectors, beside w2v's own."""

import numpy as np


def numbers(line):
    return np.array(line.split(), float)


def test_both_commands_print_the_same_vector_for_an_unknown_word(cli, vectors, tmp_path):
    vectors.save_model(tmp_path / "m.w2v")
    word = vectors.words[3] + "ish"
    for printed in (cli("vectors", "m.w2v", word), cli("print-word-vectors", "m.w2v", stdin=word)):
        np.testing.assert_allclose(numbers(printed.stdout.removeprefix(word)), vectors[word], rtol=1e-4, atol=1e-6)


def test_sentences_in_a_table_need_their_column(cli, vectors, lines, tmp_path):
    vectors.save_model(tmp_path / "m.bin")
    table = f'{{"id": 1, "text": "{lines[0]}"}}\n' * 3
    assert "-column" in cli("print-sentence-vectors", "m.bin", stdin=table, status=1).stderr
    printed = cli("print-sentence-vectors", "m.bin", "-column", "text", stdin=table).stdout.splitlines()
    np.testing.assert_allclose(list(map(numbers, printed)), [vectors.get_sentence_vector(lines[0])] * 3, atol=1e-4)
