"""From an evaluation's answers to comparisons, verdicts and the data of charts."""
