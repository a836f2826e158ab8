"""The folder that `register` puts on `sys.path`.

It holds a module named `fasttext`, and the metadata by which libraries check that fastText is installed. datatrove
looks for the distribution `fasttext-numpy2-wheel`, and does so in each worker before it imports anything.
"""
