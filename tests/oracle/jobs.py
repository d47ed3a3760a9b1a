"""Random jobs, as people write them: most can run, and many have a flaw."""

import json
import sys

from ..testbed.pool import DOMAIN
from ..testbed.programs import CHECKOUT, run
from .site import GROUPS, LIMITS, OWNERS, RACKS

_USUAL_MEMORY = [200, 900, 1000, 1500, 2048, 2900, 3000, "1000 * 2"]
_COMMON = "executable = /bin/true\ntransfer_executable = false\nleave_in_queue = true\nhold = true\n"


def _clause(chance, nodes):
    machine, other = (f"{node.name}.{DOMAIN}" for node in chance.sample(nodes, 2))
    rack, generation = chance.choice(RACKS), chance.randint(1, 5)
    return chance.choice(
        [
            f'Machine == "{machine}"',
            f'TARGET.Machine == "{machine}" || TARGET.Machine == "{other}"',
            f'Machine != "{machine}"',
            f'regexp("^{machine[:3]}", Machine)',
            f'TARGET.Rack == "{rack}"',
            f'other.Rack =?= "{rack}"',
            f"Rack == {rack}",
            f'Rakc == "{rack}"',
            f"Generation >= {generation}",
            f"ifThenElse(Generation > {generation}, Cpus >= 2, true)",
            f"Genertion >= {generation}",
            "Generation >= Needs.Generation",
            "stringListMember(TARGET.Rack, MY.Sites)",
            f'member(Machine, {{"{machine}", "{other}"}})',
            "HasFileTransfr",
            "TARGET.HasBigScratch =?= true",
            'OpSys == "WINDOWS"',
            f"TARGET.TotalSlotMemory > {chance.choice([15000, 40000])}",
            "PartitionableSlot =!= true",
            "time() - QDate > 7200",
            "false",
        ]
    )


def _job(chance, nodes):
    def sometimes(share, values):
        return chance.choice(values) if chance.random() < share else None

    clauses = [f"({_clause(chance, nodes)})" for _ in range(chance.choice([0, 0, 1, 1, 1, 2]))]
    given = {
        "requirements": " && ".join(clauses),
        "request_cpus": sometimes(0.3, [2, 2, 2, 2, 3, 3, 4, 7, 11, 13, 40]),
        "request_memory": sometimes(0.5, [*_USUAL_MEMORY * 4, 5900, 11900, 17000, 29000, 60000, "2000GB"]),
        "request_gpus": sometimes(0.04, [1, 1, 2, 3]),
        chance.choice(["request_ioslots"] * 3 + ["request_ioslot"]): sometimes(0.06, [1, 1, 2, 5]),
        "concurrency_limits": sometimes(0.04, [*LIMITS, f"{LIMITS[0]}:3", f"{LIMITS[1]},{LIMITS[2]}"]),
        "should_transfer_files": sometimes(0.2, ["NO", "YES"]),
        "accounting_group": sometimes(0.25, GROUPS),
        "MY.Project": sometimes(0.3, ['"alpha"', '"beta"']),
        "MY.MaxWallTimeMins": sometimes(0.3, [30, 600, 2880]),
        "MY.WantQuiet": sometimes(0.2, ["true"]),
        "MY.Needs": f"[Generation = {chance.randint(1, 4)}]",
        "MY.Sites": f'"{chance.choice(RACKS)},west"',
    }
    return {key: value for key, value in given.items() if value}


def submit_random_jobs(site, chance, how_many):
    """They are held, and end as soon as they start. Each asks for another amount of disk, and so is judged alone."""
    pool, clusters = site.pool, {owner: [] for owner in OWNERS}
    for number in range(how_many):
        owner, commands = chance.choice(OWNERS), {**_job(chance, site.nodes), "request_disk": 1000 + number}
        if "accounting_group" in commands:
            commands["accounting_group_user"] = owner
        text = "".join(f"{key} = {value}\n" for key, value in commands.items())
        clusters[owner].append([f"{_COMMON}initialdir = {pool.work}\n{text}", 1])
    request = [[pool.own_token_folder(owner), site.schedd, some] for owner, some in clusters.items()]
    run(
        sys.executable, CHECKOUT / "tests/testbed/bulk_submit.py", input=json.dumps(request), env=pool.client_settings()
    )
