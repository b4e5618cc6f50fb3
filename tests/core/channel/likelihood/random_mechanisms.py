"""Seeded random Q matrices, with open states first; groups of intervals for them; and a check of their gradients."""

import numpy as np

from core.channel.likelihood.evaluator import Evaluator
from core.channel.likelihood.plan import Groups, Plan, scheme_of

TRES = 1e-4


def _generator(rates):
    return rates - np.diag(rates.sum(axis=1))


def _links(rng, k, extra):
    order = rng.permutation(k)
    links = {(order[i], order[rng.integers(i)]) for i in range(1, k)}
    return links | {tuple(rng.choice(k, 2, replace=False)) for _ in range(extra)}


def _balanced(rng, k, extra, low, high):
    """A tree's rates are independent. A link that closes a cycle gets a random rate, and a slower one by balance."""
    rates, energy = np.zeros((k, k)), np.zeros(k)
    order = rng.permutation(k)
    for n in range(1, k):
        i, j = order[n], order[rng.integers(n)]
        rates[i, j], rates[j, i] = 10 ** rng.uniform(low, high, 2)
        energy[i] = energy[j] + np.log(rates[i, j] / rates[j, i])
    for _ in range(extra):
        i, j = sorted(rng.choice(k, 2, replace=False), key=lambda state: -energy[state])
        rates[i, j] = 10 ** rng.uniform(low, high)
        rates[j, i] = rates[i, j] * np.exp(energy[j] - energy[i])
    return rates


def _symmetric(rng, k, low, high):
    """Identical arms about one shut hub, each a chain that ends in an open state."""
    arms = rng.integers(2, 5)
    length = max(1, (k - 1) // arms)
    hub = arms * length
    rates = np.zeros((hub + 1, hub + 1))
    for depth in range(length):
        inward, outward = 10 ** rng.uniform(low, high, 2)
        for i in range(depth * arms, (depth + 1) * arms):
            rates[i, min(i + arms, hub)], rates[min(i + arms, hub), i] = inward, outward
    return rates, arms


def random_q(kind, k, rng, low=-2.0, high=6.0):
    """Q with about k states and rates between powers of ten, and its number of open states."""
    n_open = int(rng.integers(1, max(2, k // 2 + 1)))
    if kind == "symmetric":
        rates, n_open = _symmetric(rng, k, low, high)
    elif kind == "one-way":
        rates, order = np.zeros((k, k)), rng.permutation(k)
        rates[order, np.roll(order, 1)] = 10 ** rng.uniform(low, high, k)
    elif kind == "unbalanced":
        rates = np.zeros((k, k))
        for i, j in sorted(_links(rng, k, 1 + k // 3)):
            rates[i, j], rates[j, i] = 10 ** rng.uniform(low, high, 2)
    else:
        rates = _balanced(rng, k, 0 if kind == "tree" else 1 + k // 3, low, high)
    return _generator(rates), int(n_open)


def random_groups(rng, lengths, longest=300):
    """Durations spread evenly in their logarithm, from the dead time to `longest` dead times."""
    return [TRES * longest ** rng.uniform(size=length) for length in lengths]


def richardson(function, rates, direction, step=1e-3):
    """The derivative along a direction in log rates."""

    def central(h):
        return (function(rates * np.exp(h * direction)) - function(rates * np.exp(-h * direction))) / (2 * h)

    return (4 * central(step / 2) - central(step)) / 3


def evaluator_of(q, n_open, record, nmax=3):
    """ln L as a function of Q's rates, and those rates."""
    scheme, rates = scheme_of(q, n_open)
    groups = Groups(record.durations, record.offsets, record.tres, record.tcrit)
    return Evaluator([Plan(scheme, groups, nmax)], rates.size), rates


def gradient_error(q, n_open, record, rng, nmax=3, step=1e-3):
    """How far the gradient in log rates is from differences in a random direction, as a fraction of its length."""
    evaluator, rates = evaluator_of(q, n_open, record, nmax)
    gradient, direction = evaluator.value_and_gradient(rates)[1] * rates, rng.normal(size=rates.size)
    direction /= np.linalg.norm(direction)
    return abs(gradient @ direction - richardson(evaluator.value, rates, direction, step)) / np.linalg.norm(gradient)
