"""fastText's classifier (Joulin et al. 2017): CBOW's network, with a line as the context and a label as the target."""
