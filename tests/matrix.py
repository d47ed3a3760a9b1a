"""`make test-matrix`: the tests with the oldest and newest of all that is supported, and with the 25.0 bindings."""

import os
import subprocess
import sys

from .testbed.programs import CHECKOUT, cache_dir, conda_environment, condor_version, run

# The controller's Python and packages; where they are others, the Python on which modules run, the daemons' Debian,
# and the major version of OpenSearch
ROWS = {
    "oldest": ("3.10", ["ansible-core==2.16.*", "htcondor==24.0.*"], "3.9", None, None),
    "middle": ("3.12", ["ansible-core==2.18.*", "htcondor==25.0.*"], None, None, "3"),
    "newest": ("3.13", ["ansible-core", "htcondor"], None, "forky", "3"),
}
# These install their own versions, compare with what one version prints, or show no more than the others.
LEFT_OUT = [f"integration/test_{name}.py" for name in ("installing", "guides", "demo", "job_resubmit_killed")]


def environment(name, version, packages):
    python = conda_environment(f"python-{version}", [f"python={version}"]) / "bin/python"
    folder = cache_dir() / f"matrix-{name}"
    run(python, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--quiet", "--upgrade", *packages)
    return folder / "bin/python"


def main(name, *flags):
    version, packages, module_version, debian, opensearch = ROWS[name]
    python = environment(name, version, ["--editable", f"{CHECKOUT}[test]", *packages])
    os.environ.update({"POOLOPS_TEST_DEBIAN": debian} if debian else {})
    os.environ.update({"POOLOPS_TEST_OPENSEARCH": opensearch} if opensearch else {})
    env = {**os.environ, "PATH": f"{python.parent}:{os.environ['PATH']}"}
    if module_version:
        libraries = ["-r", CHECKOUT / "meta/requirements.txt", packages[1]]
        env["POOLOPS_TEST_PYTHON"] = str(environment(f"{name}-modules", module_version, libraries))
    installed = [
        line for line in run(python, "-m", "pip", "freeze").split() if line.startswith(("ansible-core", "htcondor"))
    ]
    installed.append(f"daemons {'.'.join(map(str, condor_version()))}")
    installed.append(f"OpenSearch {os.environ.get('POOLOPS_TEST_OPENSEARCH') or 2}")
    print(f"## {name}: Python {version}, modules on {module_version or version}, {', '.join(installed)}", flush=True)
    ignored = [f"--ignore=tests/{path}" for path in LEFT_OUT]
    return subprocess.call([python, "-m", "pytest", "-n3", "--dist=loadgroup", *ignored, *flags], cwd=CHECKOUT, env=env)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
