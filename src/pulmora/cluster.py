"""Where work runs: on this machine's cores or, inside `connected`, on a Dask cluster."""

import logging
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib.util import find_spec
from typing import Any, TypeVar

from pulmora import __version__
from pulmora.errors import InputError

Job = TypeVar("Job")
Found = TypeVar("Found")

PATIENCE = 15  # seconds, for a scheduler to answer or to have a worker
SAME_RELEASE = f"The scheduler and every worker need Pulmora {__version__}, with the same extras."
_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def connected(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    if not find_spec("distributed"):
        raise InputError(
            "--scheduler needs Dask. In your clone of Pulmora, install it with: pip install "
            '".[dask]"'
        )
    from distributed import Client
    from distributed.comm.addressing import get_address_host_port

    try:
        get_address_host_port(scheduler)  # given no address, Dask would look for one
        client: Any = Client(scheduler, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError):
        raise InputError(
            f"No Dask scheduler answers at '{scheduler}'. Give the address that 'dask scheduler' "
            "prints, such as tcp://127.0.0.1:8786."
        ) from None
    token, log = _client.set(client), logging.getLogger("distributed.client")
    log.disabled = True  # a lost cluster is said once, in our words
    try:
        yield
    finally:
        _client.reset(token)
        with suppress(TimeoutError):
            client.close(timeout=PATIENCE / 5)
        log.disabled = False


def is_connected() -> bool:
    return _client.get() is not None


@cache
def _local_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def cores() -> int:
    return max(_threads(_client.get()), 1) if is_connected() else _local_cores()


def _threads(client: Any) -> int:
    try:
        return sum(client.sync(client.scheduler.ncores, callback_timeout=PATIENCE).values())
    except (OSError, AttributeError, RuntimeError):
        raise InputError("The scheduler no longer answers. Start it, and run again.") from None


def spread(
    work: Callable[[Job], Found], jobs: Iterable[Job], *, workers: int | None = None,
    in_processes: bool = False,
) -> Iterator[Found]:  # fmt: skip
    """The jobs' results, in order. `work` changes nothing outside itself, so it can run again.

    `workers` and `in_processes` concern this machine alone.
    """
    if is_connected():
        yield from _on_cluster(_client.get(), work, jobs)
    elif workers == 1:
        yield from map(work, jobs)
    elif in_processes:
        from joblib import Parallel, delayed

        pool = Parallel(workers or cores(), return_as="generator", max_nbytes=None)
        yield from pool(map(delayed(work), jobs))
    else:
        with ThreadPoolExecutor(workers or cores()) as threads:
            yield from threads.map(work, jobs)


def _on_cluster(client: Any, work: Callable[[Job], Found], jobs: Iterable[Job]) -> Iterator[Found]:
    def submit(*task: object) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(*task, pure=False)

    # A task, since scattered data would be lost with the worker that held it.
    shared = submit(pickle.loads, pickle.dumps(work))
    running: deque[Any] = deque()
    most = 4 * cores()
    for job in jobs:
        running.append(submit(_attempt, __version__, shared, pickle.dumps(job)))
        if len(running) > most:
            yield _result(client, running.popleft())
    while running:
        yield _result(client, running.popleft())


def _attempt(version: str, work: Callable[[Any], object], job: bytes) -> tuple[object, object]:
    """A failure is returned. Were it raised, Dask would log the patients that caused it."""
    from threadpoolctl import threadpool_limits

    if version != __version__:
        return None, InputError(f"A worker has Pulmora {__version__}, not {version}. Upgrade it.")
    threadpool_limits(1)  # as on one machine, where sums then fall alike
    try:
        return work(pickle.loads(job)), None
    except Exception as error:
        return None, error


def _result(client: Any, future: Any) -> Any:
    while True:
        try:
            found, failure = future.result(PATIENCE)
            break
        except TimeoutError:
            if not _threads(client):
                raise InputError("The cluster has no workers. Start some, and run again.") from None
        except (Exception, CancelledError) as error:
            _threads(client)
            raise InputError(
                f"The cluster failed ({type(error).__name__}): see its logs, and whether its "
                f"workers ran out of memory. {SAME_RELEASE}"
            ) from None
    if failure:
        raise failure
    return found
