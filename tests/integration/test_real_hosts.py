"""The fleet's runbooks on two hosts with systemd and Debian's own configuration of HTCondor."""

import base64
import json

import pytest

from ..testbed.ansible import environment
from ..testbed.host import Host, connection_settings
from ..testbed.pool import wait_for
from .helpers import needs_root, runbook

pytestmark = [needs_root, pytest.mark.acceptance]


@pytest.fixture(scope="module")
def hosts():
    with Host("wn1") as first, Host("wn2") as second:
        yield first, second


@pytest.fixture
def play(hosts, tmp_path):
    inventory = tmp_path / "hosts.json"
    groups = zip(("nodes", "central_managers"), hosts, strict=True)
    inventory.write_text(json.dumps({name: {"hosts": {host.name: host.variables()}} for name, host in groups}))
    env = environment(**connection_settings())
    return lambda name, *flags, **answers: runbook(name, env, "-i", inventory, *flags, **answers)


def test_maintenance_of_real_hosts(hosts, play, tmp_path):
    look = "condor_status -af PoolopsClosedReason; condor_q -all -run -af ClusterId"
    (tmp_path / "work.yml").write_text(
        json.dumps([{"ansible.builtin.shell": f"test ! -e /broken && ({look}) > /worked"}])
    )
    first, second = hosts

    def run(name, *flags, **answers):
        return play(name, *flags, **{"hosts": "all", **answers})

    def reason(host):
        return host("sed -n 's/^PoolopsClosedReason = //p' /etc/condor/config.d/*").strip()

    assert 0 not in (run("close_black_hole").code, run("node_maintenance", hosts="wn3").code)
    assert (reason(first), reason(second)) == ("", "")
    for host in (first, second):
        host.submit(15)
    wait_for(lambda: all(host("condor_q -all -run -af ClusterId") for host in (first, second)), "the jobs to start")
    assert run("close_black_hole", hosts="wn2").code == 0
    work = {"tasks_file": str(tmp_path / "work.yml"), "reason": "kernel"}
    assert (run("node_maintenance", "--check", **work).code, reason(first)) == (0, "")
    first("touch /broken")
    assert run("node_maintenance", **work).code == 2
    assert (reason(first), second("ls /worked || true")) == ('"node_maintenance: kernel"', "")
    boots = [host("rm -f /broken; cat /proc/sys/kernel/random/boot_id") for host in (first, second)]
    done = run("node_maintenance", **work, reboot="true")
    assert done.stats == {
        "node_maintenance": {"wn1": {"evicted": 0, "open": True}, "wn2": {"evicted": 0, "open": False}}
    }, done.output
    assert (reason(first), "Black hole" in reason(second)) == ("", True)
    assert set(first("cat /worked").splitlines()) == {"node_maintenance: kernel"}
    for host, boot in zip((first, second), boots, strict=True):
        log = host("cat ~alice/jobs.log")
        assert (log.count("Job executing"), "Normal termination" in log, "evicted" in log) == (1, True, False)
        assert host("cat /proc/sys/kernel/random/boot_id") != boot


def test_a_fleets_tokens_and_configuration_on_real_hosts(hosts, play):
    """Each host is a pool of its own. They share a signing key, until the node gets another."""
    path = "/home/alice/.condor/tokens.d/pool"
    node, manager = hosts
    for host in hosts:
        host("umask 077; mkdir -p /etc/condor/passwords.d; echo 0123456789abcdef > /etc/condor/passwords.d/POOL")

    def renew(*flags, lifetime="30d", **more):
        wanted = {"identity": "alice@pool.test", "path": path, "lifetime": lifetime, **more}
        return play("renew_tokens", *flags, hosts="nodes", **{f"token_{key}": text for key, text in wanted.items()})

    settings = {"SEC_DEFAULT_AUTHENTICATION_METHODS": "FS, IDTOKENS", "TRUST_DOMAIN": "pool.test"}
    configured = play(
        "roll_out_config",
        hosts="all",
        config_name="95-tokens.conf",
        config_settings=settings,
        config_settle=0,
        check_health=False,
    )
    assert configured.code == 0, configured.output
    assert node("stat -c '%U %a' /etc/condor/config.d/95-tokens.conf") == "root 644\n"
    # After a reconfig, a daemon keeps its last security policy until it is asked at another level of access.
    node("for daemon in collector schedd; do condor_ping -type $daemon READ WRITE; done")
    done = renew("-vvv", "--diff", owner="alice", scopes="READ,WRITE")
    assert (done.code, done.stats["renew_tokens"]["wn1"]["renewed"]) == (0, True), done.output[-3000:]
    token = node(f"cat {path}").strip()
    assert token.split(".")[2] not in done.output
    assert base64.b64encode(token.encode()).decode()[:120] not in done.output
    assert node(f"stat -c '%U %a' {path} $(dirname {path})") == "alice 600\nalice 700\n"
    ping = "_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=IDTOKENS condor_ping -type schedd WRITE"
    assert "succeeded as alice@pool.test" in node(ping, user="alice")
    assert not renew().stats["renew_tokens"]["wn1"]["renewed"]
    assert renew(lifetime="60d").stats["renew_tokens"]["wn1"]["renewed"]
    assert "condor:/READ condor:/WRITE" in node("condor_token_list", user="alice").replace("\\", "")
    token = node(f"cat {path}").strip()
    node("echo fedcba9876543210 > /etc/condor/passwords.d/POOL")
    assert (renew(lifetime="365d").code, node(f"cat {path}").strip()) == (2, token)
    assert manager("ls /tmp | grep -c poolops-token || true") == "0\n"
