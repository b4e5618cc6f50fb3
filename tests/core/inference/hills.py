"""Log likelihoods with known maxima, written as functions of the log rates."""

import numpy as np

from core.inference.surface import Surface


class Hill:
    """`f(y)` gives the value and the gradient by y = ln rates."""

    def __init__(self, f):
        self.f = f

    def log_likelihood(self, rates):
        return self.f(np.log(rates))[0]

    def grad_and_log_likelihood(self, rates):
        value, gradient = self.f(np.log(rates))
        return np.asarray(gradient) / rates, value


def surface(f, k, lower=-20.0, upper=20.0, journal=None):
    return Surface(Hill(f), np.exp(np.broadcast_to(lower, k)), np.exp(np.broadcast_to(upper, k)), journal)


def quadratic(centre, information):
    return lambda y: (-0.5 * (y - centre) @ information @ (y - centre), information @ (centre - y))


def random_information(rng, k):
    """Curvatures from 1 to 1e5, along random axes."""
    axes = np.linalg.qr(rng.standard_normal((k, k)))[0]
    return (axes * 10 ** rng.uniform(0, 5, k)) @ axes.T


def exponential_times(counts, totals):
    """Rate i has seen counts[i] events in totals[i] seconds."""
    return lambda y: (float(counts @ y - totals @ np.exp(y)), counts - totals * np.exp(y))


def double_well(y):
    """Maxima at y = ±(1, −1), and between them a saddle on the line of symmetry."""
    apart, together = y[0] - y[1], y[0] + y[1]
    slope = -4 * apart * (apart**2 - 4)
    return -((apart**2 - 4) ** 2) - together**2, np.array([slope, -slope]) - 2 * together
