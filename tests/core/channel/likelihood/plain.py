"""A slow, plain likelihood that shares no code and no method with the product's.

The exact part is one matrix exponential of a block-bidiagonal generator. The asymptotic part needs detailed balance: it
bisects on the eigenvalues of the symmetric H(s), in as many digits as are asked for.
"""

import mpmath as mp
import numpy as np
from scipy.linalg import expm


def _blocks(q, own):
    other = [i for i in range(len(q)) if i not in own]
    return q[np.ix_(own, own)], q[np.ix_(own, other)], q[np.ix_(other, own)], q[np.ix_(other, other)]


def exact_survivor(q, own, tres, u):
    """R(u), for any Q and any u, at a cost that grows as the cube of u / tres."""
    k, spans = len(q), int(u / tres) + 1
    other = [i for i in range(k) if i not in own]
    _, q_af, _, q_ff = _blocks(q, own)
    delayed = np.zeros((k, k))
    delayed[np.ix_(own, other)] = q_af @ expm(q_ff * tres)
    generator = np.kron(np.eye(spans), q) - np.kron(np.eye(spans, k=1), delayed)
    whole, starts = expm(generator * tres), np.zeros((len(own), spans * k))
    starts[:, own] = np.eye(len(own))
    for span in range(1, spans):
        starts[:, span * k : (span + 1) * k] = (starts @ whole)[:, (span - 1) * k : span * k]
    return (starts @ expm(generator * (u - (spans - 1) * tres)))[:, (spans - 1) * k :][:, own]


def _matrix(array):
    return mp.matrix(array.tolist())


def _array(matrix):
    return np.array(matrix.tolist(), dtype=float)


def _precise(q):
    q = _matrix(q)
    for i in range(q.rows):
        q[i, i] = -mp.fsum(q[i, j] for j in range(q.rows) if j != i)
    return np.array(q.tolist(), dtype=object)


def _stationary(generator):
    system = generator.T
    system[0, :] = mp.ones(1, system.cols)
    return mp.lu_solve(system, mp.eye(system.rows)[:, 0]).T


def asymptotic_terms(q, own, tres):
    """(root, residue) of R, given detailed balance and distinct roots, less those 40/tres below the top."""
    q = _precise(q)
    scale = np.array([mp.sqrt(p) for p in _stationary(_matrix(q))], dtype=object)
    symmetric = scale[:, None] * q / scale
    q_aa, q_af, _, q_ff = map(_matrix, _blocks((symmetric + symmetric.T) / 2, own))
    rates, modes = mp.eigsy(q_ff)
    coupling = q_af * modes

    def missed(s, order):
        return mp.diag([mp.diff(lambda x: -mp.expm1(-x * tres) / x, s - rate, order) for rate in rates])

    def spectrum(s, vectors=False):
        return mp.eigsy(q_aa + coupling * missed(s, 0) * coupling.T, eigvals_only=not vectors)

    terms = []
    for i in reversed(range(len(own))):
        low = terms[0][0] - 40 / mp.mpf(tres) if terms else max(q_aa[j, j] for j in range(len(own))) * mp.mpf(1.01)
        if spectrum(low)[i] < low:
            break
        low, high = mp.log(-low), mp.mpf(-150)
        for _ in range(12):
            middle = (low + high) / 2
            low, high = (middle, high) if spectrum(-mp.exp(middle))[i] > -mp.exp(middle) else (low, middle)
        root = mp.findroot(lambda s, i=i: spectrum(s)[i] - s, (-mp.exp(low), -mp.exp(high)), "anderson", verify=False)
        vector = spectrum(root, True)[1][:, i]
        slope = 1 - (vector.T * coupling * missed(root, 1) * coupling.T * vector)[0]
        residue = np.array((vector * vector.T / slope).tolist(), dtype=object) * scale[own] / scale[own][:, None]
        terms.append((root, residue.astype(float)))
    return [(float(root), residue) for root, residue in terms]


class Sojourn:
    """With `nmax = None` there is no asymptotic part."""

    def __init__(self, q, own, tres, nmax):
        self.q, self.own, self.tres, self.nmax = q, own, tres, nmax
        q_aa, q_af, q_fa, q_ff = map(_matrix, _blocks(_precise(q), own))
        survive = mp.expm(q_ff * tres)
        self.leave = _array(q_af * survive)
        self.whole = -mp.inverse(q_aa - q_af * mp.inverse(q_ff) * (mp.eye(q_ff.rows) - survive) * q_fa) * q_af * survive
        self.terms = asymptotic_terms(q, own, tres) if nmax else None

    def density(self, t):
        """G(t), and the logarithm of a factor left out of it."""
        u = t - self.tres
        if not self.nmax or t < self.nmax * self.tres:
            return exact_survivor(self.q, self.own, self.tres, u) @ self.leave, 0.0
        slowest = self.terms[0][0]
        return sum(residue * np.exp((s - slowest) * u) for s, residue in self.terms) @ self.leave, slowest * u

    def tail(self, tcrit):
        """∫ G from tcrit on, for a tcrit in the asymptotic part."""
        return sum(residue * np.exp(s * (tcrit - self.tres)) / -s for s, residue in self.terms) @ self.leave


def ln_likelihood(q, n_open, groups, tres, tcrit=None, nmax=3, digits=50):
    with mp.workdps(digits):
        states = list(range(len(q)))
        opening, shutting = Sojourn(q, states[:n_open], tres, nmax), Sojourn(q, states[n_open:], tres, nmax)
        entry = _stationary(opening.whole * shutting.whole - mp.eye(n_open))
        start, end = _array(entry)[0], np.ones(len(q) - n_open)
        if tcrit:
            start, end = _array(entry * opening.whole)[0] @ shutting.tail(tcrit), shutting.tail(tcrit).sum(axis=1)
    total = 0.0
    for group in groups:
        vector = start / start.sum()
        for n, t in enumerate(group):
            matrix, left_out = (shutting if n % 2 else opening).density(t)
            vector = vector @ matrix
            total += left_out + np.log(vector.sum())
            vector /= vector.sum()
        total += np.log(vector @ end)
    return total


def two_state_ln_density(leave, back, tres, t):
    """ln of an apparent opening's density. Each power of the delay in R's Laplace transform is inverted on its own."""
    with mp.workdps(80):
        a, b, tau, u = map(mp.mpf, (leave, back, tres, t - tres))
        delay = -a * b * mp.exp(-b * tau)

        def term(n):
            return mp.invertlaplace(lambda s: (s + b) * delay**n / (s * (s + a + b)) ** (n + 1), u - n * tau)

        return float(mp.log(mp.fsum(map(term, range(int(u / tau) + 1))) * a * mp.exp(-b * tau)))
