import shutil

import pytest

from tests.olm.conftest import blobs
from tests.olm.test_resolving import EXAMPLE
from tests.support import cut_off_after_one_file, thing


def extension(version):
    spec = {"namespace": "caches", "source": {"sourceType": "Catalog", "catalog": {"packageName": "cache"}}}
    status = {"install": {"bundle": {"name": f"cache.v{version}", "version": version}}}
    return thing("olm.operatorframework.io/v1", "ClusterExtension", "mine", None, spec=spec, status=status)


def by_image(image, version="v1alpha2"):
    spec = {"source": {"image": {"ref": image}}}
    return thing(
        f"core.rukpak.io/{version}",
        "BundleDeployment",
        "cache",
        None,
        spec=spec if version == "v1alpha2" else {"template": {"spec": spec}},
    )


SUBSCRIBED = [
    thing(
        "operators.coreos.com/v1alpha1",
        "Subscription",
        "a",
        spec={"name": "cache"},
        status={"installedCSV": "cache.v1.0.0", "currentCSV": "cache.v1.2.0"},
    ),
    thing("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "cache.v1.0.0", spec={"version": "1.0.0"}),
]


def wanting(project, catalogs=None, **operator):
    shutil.copytree(EXAMPLE, project.root / "overlays/prod/catalog", dirs_exist_ok=True)
    project.configure(
        olm={"catalogs": {"main": "catalog"} if catalogs is None else catalogs, "operators": {"cache": operator}}
    )
    return project


def observe(project, *objects, status=0):
    return project.run("observe", "prod", "--complete", "--from", project.dump(*objects), status=status)


def pin(project):
    [obj] = (obj for obj in project.output().values() if obj["kind"] != "Namespace")
    version = obj["spec"]["source"]["catalog"]["version"]
    assert obj["metadata"]["annotations"]["gitops-gen/bundle-image"] == f"example.com/cache:{version}"
    return version


@pytest.mark.parametrize(
    "live",
    [
        [extension("1.0.0")],
        [by_image("example.com/cache:1.0.0")],
        [by_image("example.com/cache:1.0.0", "v1alpha1")],
        SUBSCRIBED,
    ],
)
def test_the_pin_is_the_installed_bundle_whatever_becomes_of_its_catalog(offline, live):
    observe(wanting(offline), *live)
    assert pin(offline) == "1.0.0"
    before = offline.files("manifests")
    for catalogs in ({"renamed": "catalog"}, {}):
        observe(wanting(offline, catalogs), *live)
        assert offline.files("manifests") == before


def test_only_upgrade_moves_the_pin_one_hop_at_a_time(offline):
    observe(wanting(offline), extension("1.0.0"))
    assert "cache.v1.0.0 -> cache.v1.2.0" in offline.run("olm", "upgrade", "prod").stdout
    for installed in ("1.0.0", "1.2.0"):
        observe(offline, extension(installed))
        assert pin(offline) == "1.2.0"
    wanting(offline, channels="fast", version="<2.1").run("render")
    assert "channels" not in str(offline.output())
    for _ in range(2):
        offline.run("olm", "upgrade", "prod", "cache")
        assert pin(offline) == "2.0.0"
    assert offline.output()["ClusterExtension/mine"]["spec"]["source"]["catalog"]["channels"] == ["fast"]


def test_an_upgrade_that_is_cut_off_is_finished_without_a_second_hop(offline):
    observe(wanting(offline), extension("1.0.0"))
    with cut_off_after_one_file():
        offline.run("olm", "upgrade", "prod", status=130)
    assert "`gitops-gen render prod`" in offline.refuses("commit")
    offline.run("render", "prod")
    offline.run("commit")
    assert pin(offline) == "1.2.0"


def test_a_catalog_that_is_emptied_keeps_the_pin_and_the_lost_channel_is_reported(offline):
    assert "names no channel" not in observe(wanting(offline, channels="stable"), extension("1.0.0")).stderr
    for file in (offline.root / "overlays/prod/catalog").rglob("*.yaml"):
        file.write_text("")
    assert "no catalog has cache.v1.0.0 in stable" in offline.run("render").stderr
    assert pin(offline) == "1.0.0"


def test_an_installed_bundle_takes_an_edge_from_another_catalog(offline):
    observe(wanting(offline), extension("1.0.0"))
    for number, blob in enumerate(
        blobs("cache", ["3.0.0"], {"new": [{"name": "cache.v3.0.0", "skipRange": "<3.0.0"}]})
    ):
        offline.write(f"overlays/prod/next/{number}.yaml", blob)
    both = {"main": {"path": "catalog", "clusterCatalog": "old"}, "next": "next"}
    assert "same priority" in wanting(offline, both).refuses("olm", "upgrade", "prod")
    wanting(offline, both, excludeCatalogs="main").run("olm", "upgrade", "prod")
    assert pin(offline) == "3.0.0"
    assert "'operator': 'NotIn', 'values': ['old']" in str(offline.output())


def test_an_unknown_image_is_left_alone_and_an_ambiguous_one_is_an_error(offline):
    assert "is left alone" in observe(wanting(offline), by_image("example.com/other")).stderr
    assert offline.output() == {}
    offline.write(
        "overlays/prod/catalog/twin.yaml", blobs("cache", ["9.0.0"], {})[0] | {"image": "example.com/cache:1.0.0"}
    )
    assert (
        "cache.v1.0.0 (1.0.0), cache.v9.0.0" in observe(offline, by_image("example.com/cache:1.0.0"), status=2).stderr
    )


def test_a_subscription_is_not_upgraded_by_the_v1_rule(offline):
    observe(wanting(offline), *SUBSCRIBED)
    assert "other rules" in offline.run("olm", "upgrade", "prod").stdout
    assert pin(offline) == "1.0.0"


def test_a_new_install_is_resolved_once_the_cluster_has_been_read_and_the_server_accepts_it(olm, namespace, project):
    wanting(project, namespace=namespace, channels=["stable"], version="1.x", selfCertified=True)
    assert "does not say whether" in project.refuses("render")
    project.run("observe", "prod")
    assert pin(project) == "1.2.0"
    project.sync()
    wanting(project, channels=["stable"], selfCertified=True).run("observe", "prod")
    project.plan(status=0)
    assert list(project.output()) == ["ClusterExtension/cache"]  # the Namespace is somebody else's
