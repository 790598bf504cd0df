"""Creates jobs in each final state, and reads the coordinator's records of them."""


def make_history(faro, cluster):
    """Ends four jobs on a started cluster."""
    faro.write("past.csv", "key\n2\n1\nx\n")
    sort = "sort", "past.csv", "--key"
    cluster.wait(cluster.submit(*sort, "key", "--output", "sorted.csv"))
    cluster.wait(cluster.submit(*sort, "key:number", "--output", "failed.csv"), status=1)
    mapper = "sh -c 'echo a line for the log >&2; cat'"
    streaming = "streaming", "-input", "past.csv", "-output", "streamed", "-mapper", mapper
    cluster.wait(cluster.submit(*streaming))

    starting = faro.add_hook("map-start")
    cancelled = cluster.submit("word-count", "past.csv", "--output", "cancelled")
    starting.next()
    faro.run("cancel", cancelled)
    starting.close()


def read_history(cluster):
    """The ended jobs by id, each as it is listed, with its status and its logs."""
    return {
        job["id"]: {
            "listed": job,
            "status": cluster.get_status(job["id"]),
            "logs": cluster.get_logs(job["id"]),
        }
        for job in cluster.run_json("jobs")
        if job["ended"]
    }


def drop_new_fields(current, earlier):
    """Returns `current` without the JSON fields absent from `earlier`; versions may add fields."""
    if isinstance(current, dict) and isinstance(earlier, dict):
        return {
            name: drop_new_fields(current[name], earlier[name])
            for name in current
            if name in earlier
        }
    if isinstance(current, list) and isinstance(earlier, list) and len(current) == len(earlier):
        return [drop_new_fields(*pair) for pair in zip(current, earlier, strict=True)]
    return current


def check_history(cluster, history):
    states = [job["status"]["state"] for job in history.values()]
    assert sorted(states) == ["cancelled", "failed", "succeeded", "succeeded"]
    assert any("a line for the log" in job["logs"] for job in history.values())
    assert drop_new_fields(read_history(cluster), history) == history
