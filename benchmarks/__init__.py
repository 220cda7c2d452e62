"""Benchmarks of Recscope against its peers. Run `python -m benchmarks` from the checkout."""
