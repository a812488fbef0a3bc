"""The example plugin, installed beside the built wheel in an environment of its own."""

import json
import os
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
PLUGIN = ROOT / "docs" / "examples" / "encompassing-assays"


def output(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs a program of the new environment, which borrows only the dependencies from this one."""
    home = tmp_path_factory.mktemp("installed")
    paths = sysconfig.get_paths("venv", {"base": home / "env", "platbase": home / "env"})

    def run(program, *arguments):
        return output(Path(paths["scripts"], program), *arguments, cwd=home)

    for project in (ROOT, PLUGIN):
        output(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home, cwd=project)
    venv.create(home / "env", with_pip=True)
    run("pip", "install", "--no-index", "--no-deps", "--no-compile", *home.glob("*.whl"))
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    assert str(home) in run("python", "-c", "import encompassing; print(encompassing.__file__)")
    return run


def test_it_is_listed(installed):
    listed = json.loads(installed("encompassing", "plugins", "--json"))
    assert listed["problems"] == []
    offered = {e["name"]: e["kind"] for e in listed["entries"] if e["plugin"] == PLUGIN.name}
    assert offered == {
        "DetectionLimit": "ObservabilityMap",
        "LogNormal": "NullModel",
        "Hellinger": "Functional",
        "MedianShift": "Divergence",
        "assay_test": "function",
        "assay": "command",
    }


def test_its_command_rejects_a_wrong_law(installed):
    readings = np.random.default_rng(0).uniform(0, 5, 300).clip(0.5).round(3).astype(str)
    options = ("--limit", "0.5", "--resamples", "39", "--seed", "1", "--jobs", "1", "--json")
    assert json.loads(installed("encompassing", "assay", *options, *readings))["pvalue"] == 0.025


def test_its_own_tests_pass(installed):
    # The level check takes most of their time, and the built-ins' tests already run it.
    options = ("-c", PLUGIN / "pyproject.toml", "-p", "no:cacheprovider", "-k", "not level")
    assert " passed" in installed("python", "-B", "-m", "pytest", *options, PLUGIN / "tests")
