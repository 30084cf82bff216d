"""`init --like` starts an environment with another's apps, and with no fact about its cluster."""

from tests.fleet.fleets import shop, three_shops
from tests.support import config_map, container_of, deployment, thing


def test_the_apps_come_along_under_the_new_name_and_the_open_values_are_listed(fleet):
    envs = three_shops()
    container_of(envs["staging"]["web"])["workingDir"] = "/srv"
    envs["staging"]["extra"] = config_map("extra", "shop-staging", queue="staging-mail")
    fleet.start(envs).factor()
    fleet.append("overlays/staging/overlay.yaml", "context: staging-cluster  # ask the platform team\n")
    fleet.replace("overlays/staging/overlay.yaml", "replicas: 2", "replicas: 2  # enough for tests")
    report = fleet.run("init", "qa", "--like", "staging").stdout
    for line in (
        "apps.shop-qa.values.host: next.example.org",
        "values.web.replicas: 2",
        "configmap_extra.yaml: data.queue",
    ):
        assert line in report
    assert "logLevel" not in report
    assert set(fleet.files("overlays/qa")) == {
        "overlays/qa/overlay.yaml",
        "overlays/qa/adopted/shop-qa/configmap_extra.yaml",
        "overlays/qa/patches/shop-staging/deployment_web.yaml",
    }
    text = fleet.read("overlays/qa/overlay.yaml")
    assert "replicas: 2  # enough for tests" in text
    assert "staging-cluster" not in text and "platform team" not in text
    fleet.run("render")
    rendered = fleet.rendered("qa")
    assert {obj["metadata"].get("namespace", obj["metadata"]["name"]) for obj in rendered.values()} == {"shop-qa"}
    assert rendered["Deployment/web"]["spec"] == fleet.rendered("staging")["Deployment/web"]["spec"]


def test_a_patch_follows_an_object_that_is_named_after_its_environment(fleet):
    envs = {env: shop("shop", prefix=f"{env}-") for env in ("dev", "staging")}
    container_of(envs["staging"]["web"])["workingDir"] = "/srv"
    fleet.start(envs).factor()
    fleet.run("init", "qa", "--like", "staging", "--context", "qa-cluster")
    fleet.run("render")
    assert container_of(fleet.rendered("qa")["Deployment/qa-web"])["workingDir"] == "/srv"
    assert fleet.load("overlays/qa/overlay.yaml")["context"] == "qa-cluster"


def test_addresses_volumes_and_secrets_stay_behind(fleet):
    fleet.add("prod", [config_map()], applier="argocd")
    fleet.replace("overlays/prod/overlay.yaml", "type: argocd", "type: argocd\n  destination: {name: cluster-7}")
    objects = [
        thing("v1", "Service", "web", spec={"clusterIP": "127.0.0.9", "ports": [{"port": 80}]}),
        thing("v1", "Service", "db", spec={"clusterIP": "None"}),
        thing("v1", "PersistentVolumeClaim", "db", spec={"volumeName": "pvc-7"}),
        thing("v1", "PersistentVolume", "pvc-7", None),
        thing("bitnami.com/v1alpha1", "SealedSecret", "db", spec={"encryptedData": {"key": "AgB7"}}),
    ]
    for number, obj in enumerate(objects):
        fleet.write(f"overlays/prod/adopted/shop/{number}.yaml", obj)
    report = fleet.run("init", "qa", "--like", "prod").stdout
    assert "PersistentVolume pvc-7: a volume belongs to one cluster" in report
    everything = b"".join(fleet.files("overlays/qa").values()).decode()
    assert [text for text in ("cluster-7", "127.0.0.9", "pvc-7", "AgB7") if text in everything] == []
    assert "clusterIP: None" in everything


def test_an_existing_or_an_unknown_environment_is_refused(shops):
    assert "exists already" in shops.refuses("init", "dev", "--like", "staging")
    assert "there is no environment 'stage'" in shops.refuses("init", "qa", "--like", "stage")
    assert "another applier" in shops.refuses("init", "qa", "--like", "staging", "--applier", "argocd")


def test_credentials_and_what_may_be_the_clusters_are_listed_and_no_password_is_printed(fleet):
    for env, password in (("dev", "Tr0ub4dor-and-3"), ("prod-us", "Hh7rTn4bXsBB4")):
        fleet.add(env, [config_map(region="us-east-1" if env == "prod-us" else "local")])
        fleet.write(f"overlays/{env}/adopted/shop/web.yaml", deployment(container={"args": ["--password", password]}))
    service = thing("v1", "Service", "web", spec={"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]})
    fleet.write("overlays/prod-us/adopted/shop/service.yaml", service)
    assert ".args[1]" in fleet.run("init", "copy", "--like", "prod-us").stdout
    fleet.factor("dev", "prod-us")
    report = fleet.run("init", "prod-sa", "--like", "prod-us").stdout
    assert "Hh7rTn4bXsBB4" not in report
    for line in ("web.args, which seems to be a credential", "region: us-east-1", "spec.ports[0].nodePort"):
        assert line in report


def test_a_plain_init_says_how_to_use_the_base_that_the_others_share(factored):
    assert "add `extends: ../_base`" in factored.run("init", "qa", "--applier", "flux").stdout
    factored.append("overlays/qa/overlay.yaml", "extends: ../_base\n")
    factored.append("overlays/_base/overlay.yaml", "labels: {team: shop}\n")
    factored.adopt("qa", shop("shop-qa"))
    assert factored.rendered("qa")["Deployment/web"]["metadata"]["labels"]["team"] == "shop"
