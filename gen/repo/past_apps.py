"""Says which apps an environment has had."""

from collections.abc import Iterable

from gen.repo.project import Environment


def apps_ever_rendered(environment: Environment, apps: Iterable[str]) -> set[str]:
    """Return those of these apps that the environment has output for, now or in the branch's history."""
    project = environment.project
    found = set()
    for app in apps:
        directory = environment.layout.app_output(app)
        if project.exists(directory) or project.git.try_run("log", "-1", "--format=%h", "--", f":(literal){directory}"):
            found.add(app)
    return found
