"""`seed-store`: PushSecrets with which the cluster itself copies its Secrets into the store."""

from pathlib import Path

from gen.errors import InputError
from gen.kube.controllers import EXTERNAL_SECRET
from gen.kube.objects import Obj
from gen.render import pipeline
from gen.repo.loading import load_sources
from gen.repo.project import Project
from gen.secrets.external import push_secret_for


def seed_store(env: str, *, directory: Path = Path()) -> list[Obj]:
    """Return a PushSecret for each ExternalSecret that `adopt` wrote. None replaces a value that the store has."""
    sources = load_sources(Project.find(directory).environment(env))
    rendering = pipeline.render(sources)
    rendering.raise_for_problems()
    written = {ref for ref, record in sources.records.items() if record.secret and ref.kind == EXTERNAL_SECRET}
    push_secrets = [push_secret_for(each.obj) for ref, each in rendering.manifests.items() if ref in written]
    if not push_secrets:
        raise InputError(
            f"{env} has no ExternalSecret that `adopt` wrote",
            f"Set `secrets: external` in {sources.layout.overlay}, and run `gitops-gen adopt {env}`.",
        )
    return push_secrets
