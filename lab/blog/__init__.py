"""A small Helm release for the demo and the manual. Its chart has a made-up password, a hook and two versions."""

from pathlib import Path

from lab.charts import ChartRepository
from lab.controlplane import ControlPlane

CHART = Path(__file__).with_name("chart")


def install(plane: ControlPlane, repository: ChartRepository) -> None:
    """Publish both versions, install the older with Helm, and tune it by hand."""
    older = repository.publish(CHART, "1.0.0")
    repository.publish(CHART, "1.1.0")
    plane.run("helm", "install", "blog", older, "--namespace=blog", "--create-namespace", "--set=replicas=2")
    plane.kubectl("--namespace=blog", "set", "resources", "deployment/blog", "--limits=memory=1Gi")
    plane.settle()
