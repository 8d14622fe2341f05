"""Call the application's REST API."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event

import httpx2

from tests.evaluation.errors import CheckFailure
from tests.evaluation.suite import LOAD_SIZE, assert_equal, parse_json
from tests.support.servers import find_free_port

LOAD_THREAD_COUNT = 4


class RestClient:
    def __init__(self, stack):
        self.port = find_free_port()
        self._client = stack.enter_context(
            httpx2.Client(
                base_url=f"http://127.0.0.1:{self.port}", headers={"Connection": "close"}, timeout=10, trust_env=False
            )
        )

    def send_request(self, method, path, body=None, headers=None):
        headers = {**({} if body is None else {"Content-Type": "application/json"}), **(headers or {})}
        try:
            return self._client.request(method, path, content=body, headers=headers)
        except httpx2.TransportError as error:
            raise CheckFailure(f"{method} {path} got no response: {error!r}") from error


def assert_response(response, status, body):
    subject = f"{response.request.method} {response.request.url.path} {response.request.content.decode()}"
    assert_equal(response.status_code, status, f"the status of {subject}")
    assert_equal(parse_json(response.content), body, f"the body of {subject}")


def get_status(send_request):
    """Return the status code of `send_request()`, or None if there is no response."""
    with suppress(CheckFailure):
        return send_request().status_code
    return None


@contextmanager
def generate_load(send_request, accepted_status):
    """Call `send_request(index)` from several threads. Yield the growing list of indexes that got `accepted_status`."""
    accepted_indexes, indexes, is_stopped = [], count(), Event()

    def send_requests():
        while not is_stopped.is_set():
            index = next(indexes)
            if get_status(lambda index=index: send_request(index)) == accepted_status:
                accepted_indexes.append(index)
            time.sleep(0.1)

    with ThreadPoolExecutor(LOAD_THREAD_COUNT) as executor:
        futures = [executor.submit(send_requests) for _ in range(LOAD_THREAD_COUNT)]
        try:
            yield accepted_indexes
        finally:
            is_stopped.set()
    for future in futures:
        future.result()


def restart_under_load(suite, proxy, send_request, accepted_status):
    """Kill the application of `suite` under load, restart it, and return the indexes that got `accepted_status`.

    `proxy` is in front of the destination, and discards all traffic for the last second before the kill.
    """
    with generate_load(send_request, accepted_status) as accepted_indexes:
        suite.wait_until_equal(lambda: len(accepted_indexes) >= LOAD_SIZE, True, "the load is accepted", 40)
        with proxy.discard_traffic():
            time.sleep(1)
            suite.application.kill_process()
    suite.restart_application()
    return accepted_indexes
