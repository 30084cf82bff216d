"""A user's own template for the applier's objects keeps every variable that release 0.1.0 gave it."""

import pytest

from tests.support import Project

VARIABLES = [
    "env",
    "applier",
    "destination",
    "repo",
    "root",
    "decrypt",
    "app",
    "name",
    "path",
    "prune",
    "dependsOn",
    "autoscaled",
    "empty",
]


@pytest.mark.parametrize("applier", ["argocd", "flux"])
def test_every_released_variable_is_defined(tmp_path, applier):
    project = Project(tmp_path / "project")
    data = "".join(f"  {name}: {{{{ {name} | string }}}}\n" for name in VARIABLES)
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: variables, namespace: sync}\n"
    project.write(f"templates/_sync/{applier}-app.yaml.j2", f"{head}data:\n{data}")
    project.run("init", "prod", f"--applier={applier}", "--repo-url=https://git.example.com/a.git")
    project.run("render")
    written = project.objects("manifests/prod/sync")["ConfigMap/variables"]["data"]
    assert written.keys() == set(VARIABLES)
    assert written["destination"] == '{"server": "https://kubernetes.default.svc"}'
