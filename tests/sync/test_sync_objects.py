from tests.support import config_map, custom_kind, thing


def sync(project):
    return {key: obj["spec"] for key, obj in project.objects("manifests/prod/sync").items()}


def test_flux_defaults_are_safe_and_apps_wait_for_what_they_need(offline):
    offline.configure(repo={"url": "git@example.com:a/b.git", "path": "platform"})
    offline.adopt_dump(custom_kind("example.com"), thing("example.com/v1", "Widget", "a"))
    objects = sync(offline)
    assert objects["GitRepository/gitops-gen-prod"]["url"] == "ssh://git@example.com/a/b.git"
    assert objects["Kustomization/gitops-gen-prod"]["path"] == "./platform/manifests/prod/sync"
    safe = {"prune": False, "force": False, "deletionPolicy": "Orphan", "dependsOn": [{"name": "prod-crds"}]}
    assert safe.items() <= objects["Kustomization/prod-shop"].items()


def test_apps_that_need_each_other_do_not_wait_for_ever(offline):
    offline.configure(
        adopt={"groups": [{"kind": "Widget", "app": "a"}, {"kind": "Namespace", "app": "a"}, {"name": "*", "app": "b"}]}
    )
    offline.adopt_dump(
        custom_kind("example.com"),
        thing("example.com/v1", "Widget", "a"),
        thing("v1", "Namespace", "shop", None),
        config_map(),
    )
    assert sum("dependsOn" in spec for spec in sync(offline).values()) == 1


def test_argo_defaults_are_safe(new_project):
    project = new_project(applier="argocd")
    options = {"annotations": {"argocd.argoproj.io/sync-options": "Replace=false"}}
    project.adopt_dump(thing("v1", "Namespace", "shop", None, options))
    application = project.objects("manifests/prod/sync")["Application/prod-shop"]
    policy = application["spec"]["syncPolicy"]
    assert "finalizers" not in application["metadata"]
    assert policy["automated"] == {"prune": False}
    assert {"ServerSideApply=true", "FailOnSharedResource=true", "PruneLast=true"} <= set(policy["syncOptions"])
    assert list(project.output()["Namespace/shop"]["metadata"]["annotations"].values()) == [
        "Replace=false,Prune=false,Delete=false"
    ]


def test_argos_tracking_label_and_annotation_never_come_from_us(new_project):
    project = new_project(applier="argocd")
    project.adopt_dump(config_map(metadata={"labels": {"app.kubernetes.io/instance": "release"}}))
    metadata = project.output()["ConfigMap/settings"]["metadata"]
    assert metadata == config_map()["metadata"] | {
        "labels": {"app.kubernetes.io/instance": "release", "gitops-gen/app": "shop"}
    }


def test_a_source_or_project_that_is_there_is_used(new_project):
    for applier, settings in {
        "flux": {"sourceRef": {"name": "mine"}},
        "argocd": {"project": "mine", "destination": {"name": "eu"}},
    }.items():
        project = new_project(applier=applier)
        project.configure(applier=settings, apps={"shop": {"prune": True}})
        project.adopt_dump(config_map())
        root, shop = sync(project).values()
        assert "mine" in (shop.get("project"), shop.get("sourceRef", {}).get("name"))
        assert ("'prune': True" in str(shop), "'prune': True" in str(root)) == (True, False)


def test_the_templates_can_be_overridden(offline):
    offline.write(
        "templates/_sync/flux-bootstrap.yaml.j2", "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {{ env }}\n"
    )
    offline.run("render")
    assert set(offline.objects("manifests/prod/sync")) == {"Namespace/prod", "Kustomization/gitops-gen-prod"}


def test_without_a_repository_there_is_no_sync_and_a_warning(offline):
    offline.configure(repo={})
    assert "set repo.url" in offline.adopt_dump(config_map()).stderr
    assert not offline.files("manifests/prod/sync")


def test_a_key_of_the_other_applier_is_refused(offline):
    offline.configure(applier={"project": "a"})
    assert "project is for argocd only" in offline.refuses("render")
