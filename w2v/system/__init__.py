"""What w2v asks of the operating system: cores, memory, signals, locks and files."""
