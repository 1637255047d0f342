"""The server, on loopback. The client shares its cores."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice

import httpx
import numpy as np
import psutil
from extracting import ITEMS
from measure import aimed, duration, header, report, server

import pulmora
from pulmora.rules import VARIABLES

PATIENTS = [
    {name: value for name, value in row.items() if name in VARIABLES}
    for paper in ("pe-score", "elastic-net-d-dimer")
    for row in pulmora.simulate(paper, 500, seed=31).to_dicts()
]


def milliseconds(address, path, bodies):
    connection, times = HTTPConnection(address), []
    for body in bodies:
        start = time.perf_counter()
        connection.request("POST", path, body)
        response = connection.getresponse()
        assert response.read() and response.status == 200
        times.append(1000 * (time.perf_counter() - start))
    return times


def bodies(n, **more):
    return [json.dumps({"patient": each, **more}) for each in islice(cycle(PATIENTS[::-3]), n)]


def in_time(work, times, aim):
    slow = np.percentile(times, 95)
    report(work, f"{slow:.0f} ms", aimed(f"{aim} ms", slow < aim) if aim else "")


def while_developing(address, work):
    with httpx.Client(base_url=f"http://{address}/study") as study:
        study.put("upload/cohort", content=pulmora.simulate("elastic-net-d-dimer").write_csv())
        while "busy" in study.get("state").json():
            time.sleep(0.1)
        study.post("run", json={"task": "develop", "outcome": "pe", "recipe": "rule-out"})
        time.sleep(3)
        found = work()
        assert "busy" in study.get("state").json()
        study.post("cancel")
    return found


def hook_call():
    def resource(kind, code, minutes, **more):
        time = (datetime.now(UTC) - timedelta(minutes=minutes)).isoformat()
        return {"resource": {
            "resourceType": kind, "id": str(minutes), "subject": {"reference": "Patient/p"},
            "code": {"coding": [{"code": code}]}, "effectiveDateTime": time, "recordedDate": time,
        } | more}  # fmt: skip

    observations = [
        resource("Observation", code, 12 * i + j, valueQuantity={"value": mean, "unit": unit})
        for i in range(84)
        for j, (code, unit, mean, *_) in enumerate(ITEMS.values())
    ]
    prefetch = {
        "patient": {"resourceType": "Patient", "id": "p", "birthDate": "1950-01-01"},
        "conditions": {"resourceType": "Bundle", "entry": [resource("Condition", "I26.99", 60)]},
        "observations": {"resourceType": "Bundle", "entry": observations},
    }
    call = {"hook": "patient-view", "hookInstance": "1", "context": {"patientId": "p"}}
    return json.dumps(call | {"prefetch": prefetch})


if __name__ == "__main__":
    header("Work", "Pulmora", "Aim")
    start, assess = time.perf_counter(), "/api/v1/assess"
    with server() as (process, address):
        milliseconds(address, assess, bodies(1))
        report("From starting to the first answer", duration(time.perf_counter() - start), "")
        milliseconds(address, assess, bodies(500))
        start = time.perf_counter()
        with ThreadPoolExecutor(4) as pool:
            times = list(pool.map(lambda _: milliseconds(address, assess, bodies(500)), range(4)))
        rate = 2000 / (time.perf_counter() - start)
        report(
            "Full assessments, from four clients", f"{rate:.0f} a second", aimed("100", rate >= 100)
        )
        in_time("Their 95th percentile", times, 50)
        (batch,) = milliseconds(address, f"{assess}/batch", [json.dumps({"patients": PATIENTS})])
        report("A batch of 1,000", duration(batch / 1000), "")
        page = partial(milliseconds, address, "/bedside/answer", bodies(500, setting="confirmed"))
        in_time("The bedside page, 95th percentile", page(), None)
        in_time("The same, while a model is developed", while_developing(address, page), 100)
        hooks = milliseconds(address, "/cds-services/pe-severity", [hook_call()] * 100)
        in_time("A hook with 1,000 resources, 95th percentile", hooks, 200)
        memory = psutil.Process(process.pid).memory_info
        before = memory().rss / 1e6
        milliseconds(address, assess, bodies(50_000))
        after = memory().rss / 1e6
        report(
            "Memory over 50,000 requests",
            f"{before:.0f} to {after:.0f} MB",
            aimed("flat", after < 1.05 * before),
        )
