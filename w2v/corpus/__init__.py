"""From text to a vocabulary and a stream of word ids."""
