"""The neural language model of Bengio et al. (2003), whose by-product is word vectors."""
