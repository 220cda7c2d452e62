"""Tables to integer-coded ragged arrays, the rules that all metrics share, and the metric registry."""
