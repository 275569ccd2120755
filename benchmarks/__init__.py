"""Speed and memory, beside PyTorch and the book's code. Run `python -m benchmarks --help`."""
