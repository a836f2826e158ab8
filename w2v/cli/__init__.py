"""The command line. The only place for Click and tqdm."""
