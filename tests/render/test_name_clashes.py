"""Two environments may not give one applier two objects of the same name."""

import pytest

from tests.support import config_map, thing

REMOTE = {"destination": {"name": "eu"}}


def add_environment(project, env, app, applier, cluster=None, **settings):
    overlay = {"version": 1, "applier": applier, "repo": {"url": "https://git.example.com/platform.git"}, **settings}
    project.write(f"overlays/{env}/overlay.yaml", overlay)
    project.write(f"overlays/{env}/adopted/{app}/settings.yaml", config_map())
    if cluster:
        project.write(f"overlays/{env}/cluster.lock", {"version": 1, "cluster": {"uid": cluster}})


@pytest.mark.parametrize(
    ("applier", "other", "clusters"),
    [
        ({"type": "argocd"}, {}, (None, None)),
        ({"type": "argocd"}, REMOTE, ("one", "another")),
        ({"type": "argocd"}, {}, ("one", "one")),
        ({"type": "flux"}, {}, ("one", "one")),
    ],
)
def test_one_name_from_two_environments_is_refused_until_an_app_is_renamed(offline, applier, other, clusters):
    add_environment(offline, "prod", "eu-shop", applier, clusters[0])
    add_environment(offline, "prod-eu", "shop", applier | other, clusters[1])
    assert "/prod-eu-shop" in offline.refuses("render")
    offline.run("render", "prod")
    assert "environments prod-eu and prod both" in offline.refuses("render", "prod-eu")
    (offline.root / "overlays/prod/adopted/eu-shop").rename(offline.root / "overlays/prod/adopted/europe")
    offline.run("render")
    assert [path for path in offline.files("manifests") if path.endswith("_prod-eu-shop.yaml")] == [
        path for path in offline.files("manifests/prod-eu/sync") if "shop" in path
    ]


def test_adopt_refuses_an_app_whose_name_another_environment_has(offline):
    add_environment(offline, "prod", "web", {"type": "argocd"})
    add_environment(offline, "prod-eu", "shop", {"type": "argocd"} | REMOTE)
    offline.run("render")
    dump = offline.dump(thing("v1", "ServiceAccount", "a", "eu-shop"))
    assert "Application.argoproj.io argocd/prod-eu-shop" in offline.refuses("adopt", "prod", "--from", dump)


def test_an_app_may_not_take_the_name_of_another_environments_root(offline):
    add_environment(offline, "prod", "shop", {"type": "argocd"})
    add_environment(offline, "gitops", "gen-prod", {"type": "argocd"})
    assert "Application.argoproj.io argocd/gitops-gen-prod" in offline.refuses("render")


@pytest.mark.parametrize(
    ("other", "clusters", "contexts"),
    [
        ({}, ("one", "another"), (None, None)),
        ({}, (None, None), ("us", "eu")),
        ({"namespace": "argocd-eu"}, ("one", "one"), (None, None)),
        ({"type": "flux"}, ("one", "one"), (None, None)),
    ],
)
def test_two_appliers_may_each_have_the_name(offline, other, clusters, contexts):
    add_environment(offline, "prod", "eu-shop", {"type": "argocd"}, clusters[0], context=contexts[0])
    add_environment(offline, "prod-eu", "shop", {"type": "argocd"} | other, clusters[1], context=contexts[1])
    offline.run("render")
    assert len([path for path in offline.files("manifests") if path.endswith("_prod-eu-shop.yaml")]) == 2
