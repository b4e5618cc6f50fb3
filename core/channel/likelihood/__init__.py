"""The exact missed-events likelihood and its gradient. docs/likelihood.md has the method and a map of these files."""

from core.channel.likelihood.apparent import Apparent, Sojourn, stationary
from core.channel.likelihood.model import Likelihood, ln_likelihood

__all__ = ["Apparent", "Likelihood", "Sojourn", "ln_likelihood", "stationary"]
