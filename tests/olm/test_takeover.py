"""A ClusterExtension that is live already keeps its settings, and a lower version is a risk."""

import pytest

from tests.olm.test_downgrades import risks
from tests.olm.test_extensions import extension, observe, pin, wanting
from tests.support import codes

KEY = "ClusterExtension/mine"
SELECTOR = {"matchLabels": {"vendor": "us"}}


def live_with(installed, **catalog):
    live = extension(installed)
    live["spec"]["source"]["catalog"] |= catalog
    return live


def catalog_of(project):
    return project.output()[KEY]["spec"]["source"]["catalog"]


def plan(project, live):
    return project.plan("--complete", "--from", project.dump(live))["changes"][KEY]


def test_a_takeover_changes_only_the_version_and_upgrades_stay_in_the_live_channel(offline):
    live = live_with("1.0.0", channels=["stable"], selector=SELECTOR, upgradeConstraintPolicy="SelfCertified")
    live["spec"] |= {
        "serviceAccount": {"name": "installer"},
        "install": {"preflight": {"crdUpgradeSafety": {"enforcement": "None"}}},
        "config": {"configType": "Inline", "inline": {"watchNamespace": "shop", "limit": None}},
    }
    live["metadata"]["labels"] = {"team": "data", "kustomize.toolkit.fluxcd.io/name": "old"}
    live["metadata"]["annotations"] = {"note": "", "kubectl.kubernetes.io/last-applied-configuration": "{}"}
    warnings = observe(wanting(offline), live).stderr
    assert "olm.operators.cache.selfCertified" in warnings
    assert "olm.operators.cache.catalogs" in warnings
    synced = offline.output()[KEY]
    live["spec"]["source"]["catalog"]["version"] = "1.0.0"
    assert synced["spec"] == live["spec"]
    assert synced["metadata"]["labels"] == {"team": "data", "gitops-gen/app": "operators"}
    assert [key for key in synced["metadata"]["annotations"] if "gitops-gen" not in key] == ["note"]

    observe(offline, synced)
    assert offline.output()[KEY] == synced
    offline.run("olm", "upgrade", "prod")
    assert pin(offline) == "1.2.0"  # without the channel, SelfCertified would jump to 2.1.0
    assert "until you set olm.operators.cache.channels" in offline.run("olm", "upgrade", "prod").stdout

    offline.run("commit")
    offline.configure(olm={"catalogs": {"main": "catalog"}, "operators": {"cache": {"catalogs": []}}})
    offline.run("render")
    assert catalog_of(offline).keys() == {"packageName", "version", "channels", "upgradeConstraintPolicy"}
    assert "channel-change" in risks(offline)[KEY]


def test_an_excluded_catalog_narrows_the_live_selector(offline):
    catalogs = {"main": "catalog", "old": {"path": "catalog", "clusterCatalog": "retired"}}
    observe(wanting(offline, catalogs, excludeCatalogs="old"), live_with("1.0.0", selector=SELECTOR))
    excluded = {"key": "olm.operatorframework.io/metadata.name", "operator": "NotIn", "values": ["retired"]}
    assert catalog_of(offline)["selector"] == SELECTOR | {"matchExpressions": [excluded]}


def test_the_live_policy_and_range_count_until_the_overlay_states_its_own(offline):
    observe(wanting(offline), live_with("1.0.0", version="<2.1", upgradeConstraintPolicy="SelfCertified"))
    offline.run("olm", "upgrade", "prod")
    assert pin(offline) == "2.0.0"

    observe(offline, live_with("2.0.0", version="2.0.0", channels=["fast"], upgradeConstraintPolicy="SelfCertified"))
    assert "keeps" not in wanting(offline, channels=[], selfCertified=False).run("olm", "upgrade", "prod").stderr
    assert catalog_of(offline) == {"packageName": "cache", "version": "2.1.0"}


def test_live_channels_are_left_out_only_if_the_catalogs_have_the_bundle_elsewhere(offline):
    live = live_with("1.2.0", channels=["fast"])
    assert "set olm.operators.cache.channels" in observe(wanting(offline), live).stderr
    assert "channels" not in catalog_of(offline)
    observe(wanting(offline, {}), live)
    assert catalog_of(offline)["channels"] == ["fast"]


def test_an_extension_that_we_have_applied_takes_nothing_from_the_cluster(offline):
    observe(wanting(offline), extension("1.0.0"))
    synced = offline.output()[KEY]
    synced["spec"]["source"]["catalog"]["channels"] = ["stable"]
    observe(offline, synced)
    assert "channels" not in catalog_of(offline)


def test_a_credential_in_the_live_settings_is_not_written(offline):
    live = extension("1.0.0")
    live["spec"]["config"] = {"inline": {"password": "Zq8vLm2xTr9w"}}
    error = wanting(offline).refuses("observe", "prod", "--complete", "--from", offline.dump(live))
    assert "spec.config.inline.password" in error
    assert "Zq8v" not in error


def test_a_lower_range_is_reported_and_the_downgrade_is_a_risk(offline):
    live = extension("2.0.0")
    assert "outside the range" not in observe(wanting(offline, version="2.x"), live).stderr
    offline.run("commit")
    assert "cache.v2.0.0 is outside the range 1.x" in wanting(offline, version="1.x").run("render").stderr
    assert "is not a version range" in wanting(offline, version="one").run("render").stderr
    wanting(offline, version="1.x", selfCertified=True).run("olm", "upgrade", "prod")
    assert risks(offline)[KEY] == {"downgrade"}
    assert "downgrade" in codes(plan(offline, live))  # whose spec has no version


@pytest.mark.parametrize(
    ("old", "new", "is_lower"),
    [
        ("v1.10.0", "=1.9.0", True),
        ("1.9.0", "1.10.0", False),
        ("1.0.0+2", "1.0.0+1", True),
        ("1.0.0+2", "1.0.0", False),
    ],
)
def test_the_version_of_an_adopted_extension_is_judged_too(offline, old, new, is_lower):
    for version in (old, new):
        offline.commit_all()
        adopted = live_with("1.0.0", version=version)
        del adopted["status"]
        offline.write("overlays/prod/adopted/tools/cache.yaml", adopted)
        offline.run("render")
    assert ("downgrade" in risks(offline)[KEY]) == is_lower
