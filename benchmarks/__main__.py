"""Every speed benchmark in turn, each beside its peers. `make bench` installs them and runs this.

    python -m benchmarks [serving training ...]

Exits with 1 if any of them misses a bar.
"""

import subprocess
import sys

PARTS = ("serving", "latency", "training", "breadth", "scale")

if __name__ == "__main__":
    parts = sys.argv[1:] or PARTS
    failed = [p for p in parts if subprocess.call([sys.executable, "-m", f"benchmarks.{p}"])]
    sys.exit(f"Short of a bar: {', '.join(failed)}" if failed else None)
