"""Random jobs, as people write them: most can run, and many have a flaw."""

from collections import defaultdict

from ..testbed.pool import DOMAIN
from .site import GROUPS, LIMITS, OWNERS, RACKS

_COMMON = """executable = /bin/true
transfer_executable = false
leave_in_queue = true
hold = true
when_to_transfer_output =
"""
# What each job of a submit file begins with
_DEFAULTS = {
    "request_cpus": "1",
    "request_memory": "128",
    "should_transfer_files": "IF_NEEDED",
    **dict.fromkeys(["requirements", "request_gpus", "request_ioslots", "request_ioslot", "concurrency_limits"], ""),
    **dict.fromkeys(["MY.Project", "MY.MaxWallTimeMins", "MY.WantQuiet", "MY.Needs", "MY.Sites"], "undefined"),
}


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
            f"TARGET.TotalSlotMemory > {chance.choice([5000, 12000])}",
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
        "request_cpus": sometimes(0.4, [2, 2, 3, 4, 7, 8, 12, 16]),
        "request_memory": sometimes(
            0.6, [200, 900, 1000, 1500, 2048, 2900, 3000, 4000, 5000, 5900, 9000, 15500, 20000, "2000GB", "1000 * 2"]
        ),
        "request_gpus": sometimes(0.08, [1, 2, 3]),
        chance.choice(["request_ioslots"] * 3 + ["request_ioslot"]): sometimes(0.1, [1, 2, 5]),
        "concurrency_limits": sometimes(0.08, [*LIMITS, f"{LIMITS[0]}:3", f"{LIMITS[1]},{LIMITS[2]}"]),
        "should_transfer_files": sometimes(0.2, ["NO", "YES"]),
        "MY.Project": sometimes(0.3, ['"alpha"', '"beta"']),
        "MY.MaxWallTimeMins": sometimes(0.3, [30, 600, 2880]),
        "MY.WantQuiet": sometimes(0.2, ["true"]),
        "MY.Needs": f"[Generation = {chance.randint(1, 4)}]",
        "MY.Sites": f'"{chance.choice(RACKS)},west"',
    }
    return {**_DEFAULTS, **{key: value for key, value in given.items() if value}}


def submit_random_jobs(site, chance, how_many):
    """They are held, and end as soon as they start. Each asks for another amount of disk, and so is judged alone."""
    files = defaultdict(list)
    for number in range(how_many):
        group = chance.choice(GROUPS) if chance.random() < 0.25 else None
        commands = {**_job(chance, site.nodes), "request_disk": 1000 + number}
        files[chance.choice(OWNERS), group].append("".join(f"{key} = {value}\n" for key, value in commands.items()))
    for (owner, group), jobs in files.items():
        text = _COMMON + (f"accounting_group = {group}\n" if group else "") + "".join(f"{job}queue\n" for job in jobs)
        site.pool.tool("condor_submit", "-terse", "-name", site.schedd, "-", user=owner, input=text)
