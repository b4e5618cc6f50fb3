"""`python -m benchmarks [TOPIC ...]` runs the named benchmarks, or all of them, with one thread each."""

import os
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENSHUT_THREADS"):
        os.environ[name] = "1"
    topics = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    if unknown := set(sys.argv[1:]) - set(topics):
        sys.exit(f"no benchmark named {', '.join(sorted(unknown))}; there are: {', '.join(topics)}")
    for topic in sys.argv[1:] or topics:
        import_module(f"benchmarks.bench_{topic}").main()
