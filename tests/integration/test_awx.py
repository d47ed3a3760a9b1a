"""AWX cannot run here. These tests drive examples/awx with what AWX itself uses: ansible-runner and ansible-builder."""

import json
import re
import shutil
import zipfile

import ansible_runner
import pytest
import yaml

from ..apel_cases import CASES, SETTINGS, with_existing
from ..runbooks import RUNBOOKS, takes
from ..testbed import mail
from ..testbed.ansible import BIN, environment, play
from ..testbed.host import Host, connection_settings
from ..testbed.programs import CHECKOUT, cached, run
from ..testbed.web import front, serving
from .helpers import PARKED, needs_root

AWX = CHECKOUT / "examples/awx"
SECRET = "s3cr3t-value"


def load(path):
    return yaml.safe_load((AWX / path).read_text().replace("!unsafe ", ""))


def injected(kind, **fields):
    """The environment of a credential, in which a field that was left empty is empty."""
    [found] = [one for one in load("credential_types.yml")["credential_types"] if one["name"] == kind]
    values = {field["id"]: fields.pop(field["id"], "") for field in found["inputs"]["fields"]}
    assert not fields
    return {name: values[template.strip("{ }")] for name, template in found["injectors"]["env"].items()}


def launch(folder, name, env, *, check=False, inventory=None, more=None, **answers):
    """The job's artifacts."""
    survey = {
        one["variable"]: answers.pop(one["variable"].removeprefix("poolops_"), one.get("default", ""))
        for one in load(f"surveys/{name}.yml")["spec"]
    }
    assert not answers
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.environ", {**env, "PATH": f"{BIN}:{env['PATH']}"})
        job = ansible_runner.run(
            private_data_dir=str(folder),
            project_dir=str(AWX),
            playbook=f"{name}.yml",
            extravars={**survey, **(more or {})},
            inventory=inventory,
            cmdline="--diff --check" if check else "--diff",
            verbosity=3,
            quiet=True,
            suppress_env_files=True,
        )
    events = list(job.events)
    assert job.status == "successful", "\n".join(event.get("stdout", "") for event in events)[-3000:]
    assert [
        event["stdout"] for event in events if re.search("no effect|does not take|does not narrow", event["stdout"])
    ] == []
    for secret in (SECRET, env.get("POOLOPS_CONDOR_TOKEN", SECRET).rpartition(".")[2]):
        assert secret not in json.dumps(events)
    return next(event for event in events if event["event"] == "playbook_on_stats")["event_data"].get("artifact_data")


@pytest.mark.parametrize("name", RUNBOOKS)
def test_each_runbook_has_a_wrapper_and_a_survey_of_variables_that_it_reads(name):
    assert load(f"{name}.yml")[0]["ansible.builtin.import_playbook"] == f"poolops.htcondor.{name}"
    assert {one["variable"].removeprefix("poolops_") for one in load(f"surveys/{name}.yml")["spec"]} <= takes(name)
    assert name in [template["name"] for template in load("templates.yml")["templates"]]


@pytest.mark.acceptance
def test_the_wrappers_for_the_pool(pool, search, index, tmp_path):
    env = {**environment(), **injected("HTCondor pool", collectors=", ".join(pool.collectors), token=pool.token())}
    cluster = pool.submit(PARKED, count=3)
    one = {"schedds": "ap1*", "ids": f"{cluster}.1"}
    assert (
        int(launch(tmp_path, "pool_report", env, inventory=str(AWX / "inventory/pool.yml"))["pool_report"]["held"]) == 3
    )
    assert launch(tmp_path, "triage_held_jobs", env)["held_job_triage"]["unmatched"] == 3
    # A workflow gives the artifacts of its check run to its real run, as variables.
    wanted = {"constraint": "ProcId == 1", "attributes": "A: 1"}
    approved = launch(tmp_path, "release_jobs", env, check=True, **wanted)
    newcomer = pool.submit(PARKED, count=2)
    figures = launch(tmp_path, "release_jobs", env, **wanted, more=approved)["release_jobs"]
    assert (figures["changed"], figures["newcomers"], pool.values(newcomer, "JobStatus")) == (1, 1, [5, 5])
    pool.clear(f"ClusterId == {newcomer}")
    assert launch(tmp_path, "remove_jobs", env, **one)["remove_jobs"]["changed"] == 1
    raising = {"status": "held", "raise_requests": "RequestMemory: {factor: 2}", "max_jobs": "2"}
    assert launch(tmp_path, "resubmit_jobs", env, **raising)["resubmit_jobs"]["changed"] == 2
    assert pool.values(cluster, "RequestMemory") == [256, 256]
    entry = {"entry": "E", "factory_collectors": pool.collectors[0], "factory_token": env["POOLOPS_CONDOR_TOKEN"]}
    assert launch(tmp_path, "glidein_entry_report", env, **entry)["glidein_entry_report"]["pilots"] == []
    with serving(front(search.url)) as url:
        env.update(injected("Search server", url=url, backend=search.backend, username="awx", password=SECRET))
        figures = launch(tmp_path, "export_status", env, index=index, more={"poolops_cursor_index": f"{index}_cursors"})
    assert figures["export_status"]["created"] == len(search.documents(index)) > 0
    site = {
        f"poolops_apel_{key}": value
        for key, value in {**SETTINGS, "output_dir": str(with_existing(tmp_path, "legacy"))}.items()
    }
    figures = launch(tmp_path, "apel_fixup", env, hosts="localhost", apel_sources=str(CASES / "history"), more=site)
    assert figures["apel_fixup"]["localhost"]["written"] == {"blah": 8, "batch": 9}


def test_the_wrapper_that_tells_the_owners(pool, tmp_path):
    env = {**environment(), **injected("HTCondor pool", collectors=", ".join(pool.collectors), token=pool.token())}
    cluster = pool.submit("request_memory = 100000000", owner="bob")
    with mail.mail_server(tmp_path) as inbox:
        server = {"host": "127.0.0.1", "port": str(inbox.options["smtp_port"]), "sender": "help@pool.test"}
        env |= injected("Mail server", **server, username=mail.USER, password=mail.PASSWORD, domain="pool.test")
        answers = {"owners": "bob", "state_file": str(tmp_path / "told")}
        figures = launch(
            tmp_path, "tell_owners", env, **answers, more={"poolops_smtp_ca_file": inbox.options["smtp_ca_file"]}
        )
    assert figures["tell_owners"]["sent"] == 1
    assert f"{cluster}.0" in inbox.letters[0].text


@needs_root
@pytest.mark.acceptance
def test_the_wrappers_for_hosts(tmp_path):
    with Host("wn") as host:
        reach = {
            "env": environment(**connection_settings()),
            "inventory": {"all": {"hosts": {"wn": host.variables()}}},
            "hosts": "wn",
        }
        assert launch(tmp_path, "deploy_watcher", **reach, watcher_secrets=f"{{webhook_token: {SECRET}}}") == {
            "deploy_watcher": {"wn": "present"}
        }
        assert SECRET in host("systemctl is-active poolops-watch-default && cat /opt/poolops-watch-default/config.json")
        assert launch(tmp_path, "close_black_hole", **reach) == {"close_black_hole": {"wn": {"was_open": True}}}
        assert launch(tmp_path, "node_maintenance", **reach) == {
            "node_maintenance": {"wn": {"evicted": 0, "open": False}}
        }
        assert launch(tmp_path, "open_node", **reach)["open_node"]["wn"]["state"] == "open"


def _fetch_awx_collection(folder):
    """From the package `ansible`, the last to have it."""
    run(
        BIN / "pip",
        "download",
        "--no-deps",
        "--python-version=3.11",
        "--only-binary=:all:",
        "--dest",
        folder,
        "ansible==11.*",
    )
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder, [name for name in wheel.namelist() if name.startswith("ansible_collections/awx/")])


@pytest.mark.acceptance
def test_the_set_up_gets_past_the_argument_checks_of_the_awx_modules():
    [setup] = load("setup.yml")
    given = {"collectors": "cm", "token": SECRET, "image": "image", "project_url": "url", "search": {"url": "url"}}
    given |= {"mail": {"host": "mail", "sender": "help@example.org"}, "digest_state_file": "/state/digest.json"}
    given["site_map"] = {"example.org": {"site": "Home", "country": "NO"}}
    env = environment(
        ANSIBLE_COLLECTIONS_PATH=cached("awx", _fetch_awx_collection),
        CONTROLLER_HOST="http://127.0.0.1:1",
        CONTROLLER_OAUTH_TOKEN="t0ken",
    )
    tasks = json.loads(json.dumps(setup["tasks"]).replace("'surveys/", f"'{AWX}/surveys/"))
    done = play(
        tasks,
        "-vvv",
        env={**env, "ANSIBLE_INJECT_INVOCATION": "true"},
        vars={**setup["vars"], **given},
        vars_files=[str(AWX / name) for name in setup["vars_files"]],
    )
    attempts = [one for result in done.results for one in result.get("results", [result])]
    assert (len(done.results), len(attempts) > 20, SECRET in done.output) == (len(tasks), True, False), done.output[
        -3000:
    ]
    assert [one["msg"] for one in attempts if "Connection refused" not in one["msg"]] == []
    arguments = {one["name"]: one for one in (attempt["invocation"]["module_args"] for attempt in attempts)}
    on_hosts = ["apel_fixup", "close_black_hole", "close_node", "deploy_watcher", "node_maintenance", "open_node"]
    on_hosts += ["renew_tokens", "roll_out_config", "close_schedd", "open_schedd", "undo_change", "plan_downtime"]
    assert [name for name, one in arguments.items() if one.get("become_enabled")] == sorted(on_hosts)
    assert arguments["tell_owners in the morning"]["extra_data"] == {"poolops_state_file": "/state/digest.json"}
    answers = arguments["export_status every 10 minutes"]["extra_data"]
    assert {name: yaml.safe_load(text) for name, text in answers.items()} == {"poolops_site_map": given["site_map"]}


def test_ansible_builder(tmp_path):
    project = shutil.copytree(AWX, tmp_path / "project")
    run(BIN / "ansible-builder", "create", cwd=project)
    assert "ansible-galaxy collection install" in next(project.glob("context/*file")).read_text()
    installed = tmp_path / "ansible_collections/poolops/htcondor"
    shutil.copytree(CHECKOUT / "meta", installed / "meta")
    shutil.copy(CHECKOUT / "galaxy.yml", installed)
    found = run(BIN / "ansible-builder", "introspect", tmp_path)
    assert [
        name for name in ("htcondor>=24", "elasticsearch", "opensearch-py", "wipac-rest-tools") if name not in found
    ] == []
