"""Other people's fleets, adopted from a real control plane, factor to half their lines with no difference."""

import json

import pytest

from lab.controlplane import control_plane
from tests.acceptance.installs import install
from tests.fleet.fleets import URL, Fleet

# The lines that podinfo's author wrote for the same three environments, without blanks and comments.
PODINFO_BY_HAND = 884


def lines_in(texts):
    return sum(bool(line.strip()) and not line.lstrip().startswith("#") for text in texts for line in text.splitlines())


@pytest.mark.parametrize("name", ["podinfo", "bank-of-anthos"])
def test_a_public_fleet_factors(name, public_data, programs, tmp_path):
    files = sorted(public_data.glob(f"fleets/{name}/*.yaml"))
    with control_plane(tmp_path / "plane") as plane:  # each environment has a namespace of its own
        fleet = Fleet(tmp_path / "project", plane.kubeconfig)
        fleet.root.mkdir()
        for path in files:
            env = path.stem
            namespace = {"podinfo": env, "bank-of-anthos": f"{name}-{env}"}[name].replace(
                f"{name}-development", "default"
            )
            if namespace.startswith(name):
                plane.kubectl("create", "namespace", namespace)
            assert len(install(plane, path, "client-side")) >= 14
            fleet.run("init", env, "--applier=flux", f"--repo-url={URL}")
            fleet.append(f"overlays/{env}/overlay.yaml", "adopt: {allowCredentials: [{kind: ConfigMap}]}\n")
            fleet.run("adopt", env, "-n", namespace)
    fleet.run("commit")
    copies = lines_in(text for path, text in fleet.source_texts().items() if "/adopted/" in path)

    fleet.factor()
    assert json.loads(fleet.run("diff", "--exit-code", "--format=json").stdout)["changes"] == []
    fleet.run("commit")
    sources = lines_in(fleet.source_texts().values())
    print(f"{name}: {copies} lines of copies, {sources} of sources")
    assert sources <= copies / 2
    assert name != "podinfo" or sources <= 1.3 * PODINFO_BY_HAND
