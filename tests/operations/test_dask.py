import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from models.cluster import on_cluster
from models.errors import LearningError
from models.parallel import run_each
from tests.calls import TICKETS, eventually, finished, metrics, ok, predict, submit, train, upload
from tests.encoders import EMBEDDED, default_folder
from tests.server import Server, free_port

DASK = Path(sys.executable).with_name("dask")
INPUTS = ["refund my card", "where is the parcel"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A client of a real scheduler, and the processes of its two workers."""
    address, folder = f"tcp://127.0.0.1:{free_port()}", tmp_path_factory.mktemp("dask")
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            process = subprocess.Popen([DASK, *arguments, *private], cwd=folder, env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", address.split(":")[-1])
        workers = [start("worker", address, "--no-nanny", "--nthreads", "1") for _ in range(2)]
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield client, workers


@pytest.fixture(scope="module")
def remote(cluster, tmp_path_factory):
    address = cluster[0].scheduler.address
    with Server(tmp_path_factory.mktemp("remote"), dask_scheduler=address) as server:
        yield server.api


def outcome(api, job):
    return predict(api, job, INPUTS), metrics(api, job)["log_loss"]


def tasks_run(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    "algorithm", ["auto", "naive_bayes", "tree", "forest", "logistic", "boosting"]
)
def test_a_cluster_trains_the_same_model(api, remote, cluster, algorithm):
    before, spec = tasks_run(cluster[0]), {"algorithm": algorithm, "validation": {"folds": 4}}
    here, there = (outcome(at, train(at, upload(at, TICKETS), **spec)) for at in (api, remote))
    assert here == there
    assert all(count > before[worker] for worker, count in tasks_run(cluster[0]).items())


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_a_cluster_needs_no_encoder_to_train_on_embeddings(api, remote):
    default_folder()
    here, there = (outcome(at, train(at, upload(at, TICKETS), **EMBEDDED)) for at in (api, remote))
    assert here == there


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_a_job_survives_the_loss_of_a_worker(api, remote, cluster):
    client, workers = cluster
    spec = {"algorithm": "logistic", "validation": {"folds": 25}}
    doomed = next(name for name, pid in client.run(os.getpid).items() if pid == workers[0].pid)
    job = ok(submit(remote, upload(remote, TICKETS), **spec), 202)
    eventually(lambda: len(client.has_what()[doomed]) > 3)
    workers[0].kill()
    job = finished(remote, job)
    assert (job["status"], job["attempts"]) == ("succeeded", 1)
    assert outcome(remote, job) == outcome(api, train(api, upload(api, TICKETS), **spec))


def test_losing_the_scheduler_is_explained():
    quiet = {"dashboard_address": "127.0.0.1:0", "host": "127.0.0.1", "protocol": "tcp://"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **quiet) as own,
        on_cluster(own.scheduler_address),
    ):
        results = run_each(abs, ((-number,) for number in range(100)))
        assert next(results) == 0
        own.close()
        with pytest.raises(LearningError, match="scheduler went away"):
            list(results)


def test_only_work_with_tasks_needs_the_cluster():
    with on_cluster("nonsense://127.0.0.1"), pytest.raises(LearningError, match="No Dask sched"):
        list(run_each(abs, [(-1,)]))
    with on_cluster("nonsense://127.0.0.1"):
        pass
    assert list(run_each(abs, [(-1,)])) == [1]
