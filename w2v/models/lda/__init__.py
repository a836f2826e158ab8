"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), with a line as a document."""
