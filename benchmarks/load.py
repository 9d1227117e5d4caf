"""Load from wrk on the second core, against a server on the first."""

import json
import os
import re
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tests.server import KEY

CONNECTIONS, BULK = 16, 256
# Cycles through the bodies in a file, so that no reply could be cached.
SCRIPT = """
local requests, turn = {}, 0
function init(arguments)
  local headers = {["Content-Type"] = "application/json"}
  headers["Authorization"] = "Bearer " .. arguments[2]
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, headers, body)
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(summary, latency)
  print("p99 " .. latency:percentile(99))
end
"""


class Run(NamedTuple):
    rate: float  # inputs a second
    p99: float  # milliseconds


def load(url, inputs, size, seconds, body):
    """Send `body(some inputs)`, with `size` inputs in each, for so many seconds."""
    bodies = (body(inputs[i : i + size]) for i in range(0, len(inputs) - size, size))
    command = f"taskset -c 1 wrk -t1 -c{CONNECTIONS} -d{seconds}s --timeout 10s -s load.lua"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "load.lua").write_text(SCRIPT)
        Path(folder, "bodies").write_text("\n".join(map(json.dumps, bodies)))
        said = subprocess.check_output(
            [*command.split(), url, "--", "bodies", KEY], cwd=folder, text=True
        )
    if "Non-2xx" in said or "Socket errors" in said:
        raise RuntimeError(said)
    requests = float(re.search(r"Requests/sec:\s+(\S+)", said)[1])
    return Run(requests * size, float(re.search(r"p99 (\S+)", said)[1]) / 1000)


def in_format(form):
    return lambda inputs: {"inputs": inputs, "format": form}


@contextmanager
def on_first_core(processes):
    def pin(cores):
        for process in processes:
            for thread in process.threads():
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread.id, cores)

    pin({0})
    yield
    pin(os.sched_getaffinity(0))
