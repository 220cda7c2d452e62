"""Who is averaged. Each decorator registers a function of all the audience's users that gives (value, count)."""

from statistics import fmean

DEFINITIONS = {}


def mean(values):
    values = [value for value in values if value is not None]
    return fmean(values) if values else None


def counted_mean(values):
    values = [value for value in values if value is not None]
    return mean(values), len(values)


def ratio(a, b, otherwise=None):
    return a / b if b else otherwise


def rel_users(users, eligible=lambda u: u.R):
    """Each user who counts, and whether they are scored as an empty list."""
    for u in users:
        left_out = not eligible(u) and (u.R or u.s.no_relevant == "skip")
        if not left_out and (u.L or u.s.missing == "zero"):
            yield u, not (eligible(u) and u.L)


def rel_mean(users, value, empty=0, eligible=lambda u: u.R):
    return counted_mean(empty if as_empty else value(u) for u, as_empty in rel_users(users, eligible))


def pool(function):
    DEFINITIONS[function.__name__.rstrip("_")] = function
    return function


def _per_user(average):
    def register(function):
        DEFINITIONS[function.__name__.rstrip("_")] = lambda users, **o: average(users, lambda u: function(u, **o))
        return function

    return register


rel = _per_user(rel_mean)
listed = _per_user(lambda users, value: counted_mean(value(u) for u in users if u.L))
defined = _per_user(lambda users, value: counted_mean(map(value, users)))
