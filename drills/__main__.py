"""Run the drills, print each figure beside its bar, and fail if one is missed."""

import argparse
import sys
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from drills import kills, running, soak
from tests.server import POSTGRES_URL, postgres_database

DRILLS = ("running", "kills", "soak")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50, help="on each database")
    parser.add_argument("--soak-seconds", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=DRILLS, nargs="+", default=DRILLS)
    options = parser.parse_args()
    plan = {
        "running": running.drill,
        "kills": partial(kills.drill, kills=options.kills, seed=options.seed),
        "soak": partial(soak.drill, seconds=options.soak_seconds),
    }
    databases = {"SQLite": nullcontext, "PostgreSQL": postgres_database}
    if POSTGRES_URL is None:
        print("PostgreSQL is skipped: set SORTAL_TEST_POSTGRES_URL, or use .ci/with-postgres.")
        del databases["PostgreSQL"]
    missed = 0
    for name in options.only:
        for engine in ["SQLite"] if name == "soak" else databases:
            print(f"\n{name}, on {engine}", flush=True)
            with tempfile.TemporaryDirectory() as folder, databases[engine]() as url:
                for what, figure, most in plan[name](Path(folder), url):
                    is_missed = most is not None and figure > most
                    missed += is_missed
                    bar = "" if most is None else f"at most {most:g}" + "  MISSED" * is_missed
                    print(f"  {what:66}{round(figure, 3):>12,}  {bar}", flush=True)
    return missed > 0


if __name__ == "__main__":
    sys.exit(main())
