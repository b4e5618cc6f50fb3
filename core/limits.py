"""The largest specifications that are accepted. Each limit is well above real use."""

MAX_SPEC_BYTES = 256 * 1024
MAX_KEY_DEPTH = 16
MAX_MEC_BYTES = 16 * 1024 * 1024
MAX_MEC_ENTRIES = 500
MAX_MEC_RATES = 200
"""These two are the most that the DCPROGS programs can write."""
MAX_NAME_LENGTH = 64
MAX_RECORDS = 200
MAX_EXCLUDED_SPANS = 1000
MAX_STATES = 100
MAX_RATES = 1000
MAX_NMAX = 10
MAX_STARTS = 1000
MAX_EVALUATIONS = 10_000_000
MAX_CHAINS = 64
MAX_ITERATIONS = 20_000_000
"""Of all of a job's chains together."""
MAX_ESS = 1_000_000
MAX_SECONDS = 30 * 24 * 3600
