"""Hold reasons in the forms that HTCondor, its curl plugin and Pelican write, with made-up hosts and paths."""


def plugin(error, slot="slot1_7@glidein_1_2@wn7.example.org"):
    return (
        f"Transfer input files failure at execution point {slot} using protocol osdf. Details: {error} "
        "( URL file = osdf:///ospool/data/404/forbidden.root )|"
    )


def pelican(*errors, site="Site-A", **where):
    attempts = [
        f"Attempt #{number}: from cache{number}.example.org:8443: {error} ({number}00ms elapsed, 1m4.2s since start)"
        for number, error in enumerate(errors, 1)
    ]
    signature = f"(Version: 7.19.3; Site: {site}; Hostname: {site.lower()})"
    return plugin(f"Pelican Client Error: {'; '.join(reversed(attempts))} {signature}", **where)


def wrapped(error):
    """As shadows before 23.7 pass a plugin's error on."""
    return plugin(
        "Error from slot1_60@wn7.example.org: Failed to transfer files: FILETRANSFER:1:non-zero exit (1) from "
        f"/usr/libexec/condor/stash_plugin. |Error: {error}"
    )


def written(error):
    return (
        "Transfer output files failure at access point ap1 while receiving files from execution point "
        f"slot1_1@wn7.example.org. Details: writing to file /home/alice/out.root: {error}"
    )


def not_executed(arguments):
    """Hold code 6, as 23.9.6 and 25.14.1 word it."""
    quoted = f" with arguments {arguments}" if arguments else ""
    return f"Error from slot1_1@wn7: Failed to execute '/bin/gone'{quoted}: (errno=2: 'No such file or directory')"


def printed(expression, source="system macro SYSTEM_PERIODIC_HOLD"):
    return f"The {source} expression '{expression}' evaluated to TRUE"


# Code, subcode and reason
WOULD_RECUR = [
    (13, 256, wrapped("failed to get namespace information for remote URL osdf:///x/y: 404: No namespace found")),
    (13, 256, pelican("request failed (HTTP status 404)")),
    (13, 256, pelican("Specification.FileNotFound Error: Error code 5011: no object")),
    (13, 256, pelican("failed connection setup: server returned 403 Forbidden")),
    (13, 256, plugin("The requested URL returned error: 401")),
    (12, 256, plugin("remote object already exists, upload aborted")),
    (13, 0, plugin("FILETRANSFER:1:FILETRANSFER: plugin for type gsiftp not found!")),
    (12, 13, written("(errno 13) Permission denied")),
    (12, 13, "no words"),
    (12, 1, written("(errno 1) Operation not permitted")),
    (12, 21, written("(errno 21) Is a directory")),
    (12, 122, written("(errno 122) Disk quota exceeded")),
]
MAY_PASS = [
    (13, 256, pelican("request failed (HTTP status 503)")),
    (13, 256, pelican("request failed (HTTP status 429)")),
    (13, 2816, pelican("dial tcp 192.0.2.7:8443: i/o timeout")),
    (13, 256, pelican("cancelled transfer, too slow; detected speed=404 B/s, total transferred=403 kB")),
    (13, 256, plugin("Could not resolve host: data.example.org", slot="slot1_404@wn403")),
    (13, 62, plugin("File transfer plugin /usr/libexec/condor/curl_plugin timed out after 404 seconds.")),
    (12, 28, written("(errno 28) No space left on device")),
]
# With the job's MemoryUsage, beside a request of 128
MEMORY_USE = [
    (26, 0, "Job in status 2 put on hold by SYSTEM_PERIODIC_HOLD due to memory usage 3000000.", 100),
    (3, 34, "Job exceeded its requested memory", 100),
    (3, 9001, "Retrying after high memory usage", 100),
    (26, 1, "MemoryUsage of 3000 MB is above RequestMemory", 100),
    (26, 0, "Job used more than 3 times the RAM that it requested", 100),
    (21, 0, "Error from slot1@gpu-disk7.example.org: memory usage exceeded request_memory", 100),
    (26, 0, printed("(JobStatus == 2) && (ResidentSetSize > 1024 * RequestMemory)"), 100),
    (3, 0, printed("RequestMemory < MemoryUsage", "job attribute PeriodicHold"), 100),
    (26, 0, printed("MemoryUsage > RequestMemory || DiskUsage > RequestDisk"), 200),
    (26, 0, "Job exceeded its memory or disk limit", 200),
]
MENTIONS_MEMORY = [
    (26, 0, printed("MemoryUsage > RequestMemory || DiskUsage > RequestDisk"), 100),
    (26, 0, printed("DiskUsage > 1024 * RequestMemory"), 200),
    (3, 0, printed("RequestMemory > 64 && time() - JobCurrentStartDate > 3600", "job attribute PeriodicHold"), 200),
    (26, 0, printed("MemoryUsage > 0 && MemoryUsage < RequestMemory / 10"), 10),
    (26, 0, printed("GPUsMemoryUsage > 16000"), 200),
    (26, 0, "Job exceeded its disk limit (memory usage 200 MB)", 200),
    (26, 0, "Wall time limit exceeded for high memory jobs", 200),
    (26, 0, "Job exceeded its memory or disk limit", 100),
    (26, 0, "RequestMemory of 128 MB exceeds the limit of this pool", 0),
    (26, 0, "Job used less than 10% of its memory", 10),
    (26, 0, "GPU memory usage too high", 100),
    (3, 0, "Output /data/memory/x is over its limit", 100),
    (1, 0, "memory usage too high (by user admin)", 200),
]
