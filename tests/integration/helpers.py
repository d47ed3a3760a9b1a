HELD = "hold = true"
NEVER_RUNS = "requirements = false"


def ids(result):
    assert not result["failed"], result
    return [job["id"] for job in result["jobs"]]


def outcomes(result):
    assert "jobs" in result, result
    return {job["id"]: job["outcome"] for job in result["jobs"]}


def refusal(result):
    assert result["failed"], result
    return result["msg"]
