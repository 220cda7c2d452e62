"""Interleaving: build the lists, judge the log, plan the experiment."""
