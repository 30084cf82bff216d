"""Says whether two repositories hold one image, as a registry and its mirror do."""

from collections.abc import Mapping

from gen.fleet.environment_names import Place, differ_only_by_place

_DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")


def are_one_image(repositories: Mapping[Place, str]) -> bool:
    """Compare two repositories without their registries. `bitnami/redis` is not `redis`, nor `a/api` `b/api`."""
    split = {place: _registry_and_path(repository) for place, repository in repositories.items()}
    if differ_only_by_place({place: path.removeprefix("library/") for place, (_, path) in split.items()}):
        return True
    (short_registry, short), (registry, path) = sorted(split.values(), key=lambda each: len(each[1]))
    # A mirror keeps what it copies below a path of its own.
    return registry not in ("", short_registry) and path.endswith(f"/{short}")


def _registry_and_path(repository: str) -> tuple[str, str]:
    first, slash, rest = repository.partition("/")
    registry, path = "", repository
    if slash and ("." in first or ":" in first or first == "localhost"):
        registry, path = first, rest
    if registry in ("", *_DOCKER_HUB):
        return "", path if "/" in path else f"library/{path}"
    return registry, path
