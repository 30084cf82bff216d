"""Release files in a test's project."""

from gen import yaml


def as_text(objects):
    return "---\n".join(map(yaml.dump, objects))


def add_release(project, name, version, objects):
    project.write(f"releases/{name}/{version}/install.yaml", objects if isinstance(objects, str) else as_text(objects))


def configure_app(project, name, **settings):
    """Lay settings over those that the app has, which `adopt` may have added to."""
    apps = yaml.load(project.read("overlays/prod/overlay.yaml"), "overlay").get("apps", {})
    project.configure(apps=apps | {name: apps.get(name, {}) | settings})
