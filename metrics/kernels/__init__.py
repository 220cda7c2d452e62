"""Array routines that know nothing of recommenders."""
