import pytest

from lab import demo, tools
from tests.support import REPOSITORY, Project


@pytest.mark.slow
@pytest.mark.parametrize("live", [True, False])
def test_the_demo_commits_the_shop(tmp_path, needs, capfd, live):
    needs(live and tools.unavailable())
    demo.tour(tmp_path, live=live)
    project = Project(tmp_path)
    assert project.output()["Deployment/web"]["spec"]["replicas"] == 4
    assert "manifests/prod/apps/shop/deployment_web.yaml" in project.git("ls-files")
    assert ("web:1.4.1" in project.git("show", "HEAD:manifests/prod/apps/shop/deployment_web.yaml")) == live
    assert ("blog:1.1.0" in project.git("log", "--patch", "manifests")) == live
    review = capfd.readouterr().out.partition("$ gitops-gen diff\n")[2]
    assert review in (REPOSITORY / "README.md").read_text()
    assert "data-loss" in review
