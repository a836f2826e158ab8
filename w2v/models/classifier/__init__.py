"""A text classifier in fastText's form: the mean of a line's rows, times an output matrix, scores each label.

By default the rows are trained as a linear SVM (`svm`), and with `-lr` as in fastText (`network`). `recipe` chooses.
"""
