"""From a list of inputs to answers: in memory, a partition of the users at a time, or on a cluster."""
