"""Random walks on a graph, which word2vec turns into vectors of its nodes."""
