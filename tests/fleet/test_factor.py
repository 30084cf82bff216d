"""`factor` writes what a careful person would, and never changes the output."""

from itertools import count
from unittest import mock

import pytest

from gen.fleet.remainders import Remainder
from gen.repo import files
from tests.fleet.fleets import Fleet, image_of, shop, three_shops
from tests.support import config_map, container_of, cut_off_after_one_file, deployment, thing, without_journal

WEB = "templates/shop/deployment_web.yaml.j2"


def test_copies_become_one_template_and_values_with_plain_names(shops):
    report = shops.factor()
    assert "templates/shop replaces 15 adopted objects" in report
    assert not [path for path in shops.source_texts() if "/adopted/" in path]
    assert shops.load("templates/shop/app.yaml")["values"] == {"web": {"logLevel": "info", "replicas": None}}
    assert shops.load("overlays/prod/overlay.yaml") == {
        "version": 1,
        "extends": "../_base",
        "apps": {
            "shop": {"template": "shop", "values": {"host": "shop.example.com", "web": {"replicas": 5, "tag": "1.4"}}}
        },
    }
    assert shops.settings("dev", "shop-dev")["values"]["web"] == {"logLevel": "debug", "tag": "1.6"}
    assert shops.load("overlays/_base/overlay.yaml")["applier"] == {"type": "flux"}
    assert "image: example.com/web:{{ values.web.tag }}\n" in shops.read(WEB)
    assert "value: https://{{ values.host }}/\n" in shops.read(WEB)
    assert shops.load("templates/shop/configmap_settings.yaml")["data"] == {"mode": "fast"}
    assert "No difference" in shops.run("diff", "--exit-code").stdout
    assert "warning: app" not in shops.run("render").stderr
    shops.run("commit")
    assert shops.git("status", "--porcelain") == ""


def test_a_second_run_and_a_dry_run_change_nothing(shops):
    before = shops.files()
    assert "would change" in shops.run("factor", "--dry-run").stdout
    assert shops.files() == before
    shops.factor()
    before = shops.files()
    assert "Nothing to factor." in shops.factor()
    assert shops.files() == before


def test_a_variable_for_every_cluster_is_one_line(fleet):
    envs = three_shops()
    container_of(envs["dev"]["web"])["env"].reverse()
    container_of(envs["prod"]["web"])["env"].append({"name": "CACHE", "value": "on"})
    fleet.start(envs).factor()
    fleet.replace(WEB, "        env:\n", "        env:\n        - {name: REGION, value: north}\n")
    fleet.run("render")
    for env in envs:
        assert {"name": "REGION", "value": "north"} in container_of(fleet.rendered(env)["Deployment/web"])["env"]


def test_structure_becomes_a_patch_and_an_object_of_one_environment_stays_adopted(fleet):
    envs = three_shops()
    container_of(envs["prod"]["web"])["resources"] = {"limits": {"memory": "1Gi"}}
    envs["dev"]["debug"] = config_map("debug", "shop-dev", trace="on")
    del envs["dev"]["ingress"]
    report = fleet.start(envs).factor()
    assert "stays adopted: ConfigMap shop-dev/debug in dev: no other environment has it" in report
    assert {path for path in fleet.source_texts() if "/adopted/" in path or "/patches/" in path} == {
        "overlays/dev/adopted/shop-dev/configmap_debug.yaml",
        "overlays/prod/patches/shop/deployment_web.yaml",
    }
    patch = fleet.load("overlays/prod/patches/shop/deployment_web.yaml")
    assert patch["spec"] == {
        "template": {"spec": {"containers": [{"name": "app", "resources": {"limits": {"memory": "1Gi"}}}]}}
    }
    assert fleet.settings("dev", "shop-dev")["values"]["web"]["ingressEnabled"] is False


def test_names_with_the_environment_in_them_share_a_template(fleet):
    envs = {
        "prod-eu": shop("shop", prefix="prod-eu-"),
        "prod-us": shop("shop", prefix="prod-us-"),
        "dev": shop("shop-dev"),
    }
    fleet.start(envs).factor()
    assert "name: {{ values.namePrefix }}web\n" in fleet.read(WEB)
    assert fleet.settings("prod-eu", "shop")["values"] == {"namePrefix": "prod-eu-"}


def test_only_the_lines_that_differ_in_a_file_become_values(fleet):
    def settings(level, workers):
        return config_map(**{"app.ini": f'[app]\nlevel = "{level}"\nworkers = {workers}\nname = shop\n'})

    fleet.start({"a": [settings("debug", 1)], "b": [settings("info", 4)], "c": [settings("info", 4)]}).factor()
    assert fleet.load("templates/shop/app.yaml")["values"] == {"settings": {"level": "info", "workers": "4"}}
    assert '    level = "{{ values.settings.level }}"\n' in fleet.read("templates/shop/configmap_settings.yaml.j2")


def test_numbers_that_agree_by_chance_do_not_share_a_value(fleet):
    def web(number):
        return [deployment(replicas=number, minReadySeconds=number)]

    fleet.start({"a": web(2), "b": web(3)}).factor()
    assert fleet.settings("b", "shop")["values"] == {"web": {"minReadySeconds": 3, "replicas": 3}}


@pytest.mark.parametrize(
    "text",
    ["{{ $labels.job }} {% if x %} {# y #}", "${HOME} and $(VAR)", "{% endraw %}{{", "a {\n{{ b }}\n{%\n", "{"],
)
def test_adopted_text_stays_data(fleet, text):
    envs = {
        env: [config_map(rule=text, near=f"{text}{env}-x{text}", level=level)]
        for env, level in (("a", "1"), ("b", "2"))
    }
    fleet.start(envs).factor()
    assert fleet.rendered("b")["ConfigMap/settings"]["data"] == envs["b"][0]["data"]
    assert not [path for path in fleet.source_texts() if "/patches/" in path or "/adopted/" in path]
    annotations = fleet.rendered("b")["ConfigMap/settings"]["metadata"].get("annotations", {})
    assert ("kustomize.toolkit.fluxcd.io/substitute" in annotations) == ("${" in text)


def test_comments_go_where_their_fields_go(fleet):
    envs = three_shops()
    container_of(envs["prod"]["web"])["workingDir"] = "/srv"
    fleet.start(envs)
    prod, dev = "overlays/prod/adopted/shop/deployment_web.yaml", "overlays/dev/adopted/shop-dev/deployment_web.yaml"
    fleet.replace(prod, "replicas: 5", "replicas: 5  # for the sales")
    fleet.replace(prod, "        workingDir", "        # the old layout\n        workingDir")
    fleet.replace(dev, "  selector:", "  # never change {{ this }}\n  selector:")
    fleet.write(dev, "# The shop's front.\r\n" + fleet.read(dev).replace("\n", "\r\n"))
    fleet.replace("overlays/prod/overlay.yaml", "type: flux", "type: flux  # since spring")
    fleet.factor()
    assert "replicas: 5  # for the sales\n" in fleet.read("overlays/prod/overlay.yaml")
    assert "# the old layout\n        workingDir" in fleet.read("overlays/prod/patches/shop/deployment_web.yaml")
    assert fleet.read(WEB).startswith("# The shop's front.\n")
    assert "  # never change {% raw %}{{ this }}{% endraw %}\n  selector:" in fleet.read(WEB)
    assert "type: flux  # since spring\n" in fleet.read("overlays/_base/overlay.yaml")


def test_a_file_with_several_objects_keeps_those_that_stay(fleet):
    fleet.start({"a": [config_map()], "b": [config_map()]})
    path = "overlays/a/adopted/shop/configmap_settings.yaml"
    own = "---\n# Only here.\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: own, namespace: shop}\n"
    fleet.write(path, f"# Shared.\n{fleet.read(path)}{own}")
    fleet.factor()
    assert fleet.read(path) == own.removeprefix("---\n")
    assert fleet.read("templates/shop/configmap_settings.yaml").startswith("# Shared.\n")


def test_edits_patches_and_overrides_from_before_carry_over(shops):
    shops.replace("overlays/prod/adopted/shop/deployment_web.yaml", "replicas: 5", "replicas: 6")
    patch = {"kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 7}}
    shops.write("overlays/staging/patches/more.yaml", patch)
    images = "[{name: example.com/web, newTag: '2'}]"
    shops.append(
        "overlays/staging/overlay.yaml", f"apps:\n  shop-staging: {{patches: [patches/more.yaml], images: {images}}}\n"
    )
    shops.factor()
    assert "gitops-gen/revision" in shops.rendered("prod")["Deployment/web"]["metadata"]["labels"]
    assert image_of(shops.rendered("staging")["Deployment/web"]) == "example.com/web:2"


def test_another_cluster_joins_and_the_template_keeps_peoples_edits(factored):
    factored.replace(WEB, "spec:\n", "spec:  # see the runbook\n")
    factored.replace("overlays/dev/overlay.yaml", "logLevel", "verbosity")
    factored.replace("templates/shop/app.yaml", "logLevel", "verbosity")
    factored.replace(WEB, "logLevel", "verbosity")
    qa = shop("store-qa", tag="1.7", host="qa.example.com", level="trace", prefix="qa-")
    qa["settings"]["data"]["mode"] = "slow"
    del qa["ingress"]
    factored.add("qa", qa)
    factored.factor("qa")
    assert not [path for path in factored.source_texts() if "/adopted/" in path or "/patches/" in path]
    assert factored.settings("qa", "store-qa") == {
        "template": "shop",
        "values": {
            "host": "qa.example.com",
            "namePrefix": "qa-",
            "settings": {"mode": "slow"},
            "web": {"ingressEnabled": False, "replicas": 2, "tag": "1.7", "verbosity": "trace"},
        },
    }
    assert factored.load("overlays/qa/overlay.yaml").keys() == {"version", "extends", "apps"}
    assert "spec:  # see the runbook\n" in factored.read(WEB)
    assert "Nothing to factor." in factored.factor()


def test_a_cluster_joins_a_template_that_has_logic_of_peoples_own(factored):
    factored.write(WEB, "{% set unused = 1 %}\n" + factored.read(WEB))
    factored.add("qa", shop("shop-qa", tag="1.7"))
    factored.factor()
    assert not [path for path in factored.source_texts() if "/adopted/" in path]


def test_an_object_that_two_clusters_gain_later_joins_the_template(factored):
    envs = three_shops()
    for env, namespace in (("staging", "shop-staging"), ("prod", "shop")):
        factored.adopt(env, [*envs[env].values(), config_map("mail", namespace, relay="mail.example.com")])
    factored.factor()
    assert "ConfigMap/mail" not in factored.rendered("dev")
    factored.adopt("dev", [*envs["dev"].values(), config_map("mail", "shop-dev", relay="none")])
    factored.factor()
    assert factored.settings("dev", "shop-dev")["values"]["mail"] == {"relay": "none"}
    assert not [path for path in factored.source_texts() if "/adopted/" in path]


def test_app_and_environments_narrow_what_is_factored(fleet):
    fleet.start({env: [config_map(), config_map(namespace="blog")] for env in "abc"})
    fleet.factor("a", "b", "--app", "blog")
    adopted = {path.rpartition("/")[0] for path in fleet.source_texts() if "/adopted/" in path}
    assert adopted == {f"overlays/{env}/adopted/shop" for env in "abc"} | {"overlays/c/adopted/blog"}
    assert "has an app 'shpo'" in fleet.refuses("factor", "--app", "shpo")


def test_a_template_of_that_name_is_left_alone(shops):
    shops.write("templates/shop/mine.yaml", config_map("mine"))
    shops.factor()
    assert shops.settings("prod", "shop")["template"] == "shop-2"
    assert list(shops.files("templates/shop")) == ["templates/shop/mine.yaml"]


def test_what_belongs_to_one_cluster_is_no_default(fleet):
    def claim(volume):
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}, "volumeName": volume}
        return [thing("v1", "PersistentVolumeClaim", "db", spec=spec)]

    fleet.start({"a": claim("pvc-1"), "b": claim("pvc-2")}).factor()
    assert fleet.load("templates/shop/app.yaml")["values"] == {"db": {"volumeName": None}}
    fleet.run("init", "c", "--like", "b")
    fleet.run("render")
    assert "volumeName" not in fleet.rendered("c")["PersistentVolumeClaim/db"]["spec"]


def test_a_result_that_would_render_otherwise_is_not_saved(fleet):
    envs = three_shops()
    container_of(envs["prod"]["web"])["env"].reverse()
    fleet.start(envs)
    with mock.patch.object(Remainder, "between", return_value=None):
        error = fleet.refuses("factor")
    assert "prod would no longer render the same: Deployment shop/web of app shop would differ in" in error


def test_a_cut_off_run_that_has_changed_what_a_template_gives_is_not_built_on(factored):
    factored.add("qa", shop("shop-qa", prefix="qa-"))
    with cut_off_after_one_file():
        factored.run("factor", status=130)
    factored.replace("templates/shop/app.yaml", "logLevel: info", "logLevel: warn")
    assert "a run was cut off, and the sources of prod do not give" in factored.refuses("factor")


def test_a_run_that_is_cut_off_anywhere_is_finished_by_the_next(tmp_path_factory):
    def web(namespace, **container):
        return [deployment(namespace=namespace, container=container), config_map(namespace=namespace)]

    for saved in count():
        fleet = Fleet(tmp_path_factory.mktemp("fleet")).start({"a": web("shop-a"), "b": web("shop-b", args=["-v"])})
        output, steps = fleet.files("manifests"), count()

        def unless_cut_off(step, saved=saved, steps=steps):
            def take(*args):
                if next(steps) == saved:
                    raise KeyboardInterrupt
                step(*args)

            return take

        cutting = mock.patch.multiple(files, _move=unless_cut_off(files._move), _delete=unless_cut_off(files._delete))
        with cutting, without_journal():
            if fleet.run("factor", status=None).exit_code == 0:
                break
        fleet.run("factor")
        fleet.run("commit")
        assert fleet.files("manifests") == output
        assert [path.name for path in (fleet.root / "templates").iterdir()] == ["shop"]
        assert not [path for path in fleet.source_texts() if "/adopted/" in path]
    assert saved > 8


def test_environments_with_the_same_patch_share_it_unless_it_holds_a_version(fleet):
    envs = {env: shop("shop", prefix=f"{env}-") for env in ("dev", "qa", "test", "prod-eu", "prod-us")}
    for env in ("prod-eu", "prod-us"):
        envs[env]["service"]["spec"]["sessionAffinity"] = "ClientIP"
        envs[env]["ingress"]["spec"]["ingressClassName"] = "public"
        envs[env]["web"]["spec"]["template"]["spec"]["containers"].append({"name": "proxy", "image": "proxy:1"})
    fleet.start(envs).factor()
    assert fleet.settings("prod-us", "shop")["patches"] == [
        "patches/shop/deployment_prod-us-web.yaml",
        {"path": "../_base/patches/shop/prod_ingress_web.yaml", "target": {"kind": "Ingress", "name": "prod-us-web"}},
    ]
    fleet.run("init", "prod-asia", "--like", "prod-us")
    fleet.run("render")
    assert fleet.rendered("prod-asia")["Ingress/prod-asia-web"]["spec"]["ingressClassName"] == "public"
    fleet.run("commit")
    assert fleet.git("status", "--porcelain") == ""


def test_an_object_that_is_turned_on_later_goes_into_the_apps_own_namespace(fleet):
    envs = {"staging": shop("shop-staging"), "prod-eu": shop("shop"), "prod-us": shop("shop")}
    for env in ("prod-eu", "prod-us"):
        envs[env]["widget"] = thing("example.com/v1", "Widget", "web")
    del envs["staging"]["ingress"]
    fleet.start(envs).factor()
    path = "overlays/staging/overlay.yaml"
    fleet.write(path, fleet.read(path).replace("Enabled: false", "Enabled: true"))
    fleet.run("render")
    assert {fleet.rendered("staging")[key]["metadata"]["namespace"] for key in ("Ingress/web", "Widget/web")} == {
        "shop-staging"
    }


def test_a_newcomer_leaves_no_dead_value_and_takes_the_shared_patch(fleet):
    def objects(flag, file, **container):
        return [deployment(container={"args": [flag], **container}), config_map(file=file)]

    envs = {env: objects(f"--x={number}", f"a = 1\nb = {number}\n") for number, env in enumerate("abc")}
    envs |= {env: objects("--x=0", "a = 1\nb = 0\n", workingDir="/srv") for env in "de"}
    fleet.start(envs).factor()
    template = fleet.read("templates/shop/configmap_settings.yaml.j2")
    fleet.add("late", objects("--x=0", "a = 2\nb = 0\nc = 3\n", workingDir="/srv"))
    fleet.factor()
    assert fleet.read("templates/shop/configmap_settings.yaml.j2") == template
    assert "../_base/patches/shop/deployment_web.yaml" in fleet.settings("late", "shop")["patches"]

    fleet.start(
        {env: [deployment("api", "api", container={"image": f"api:{tag}"})] for env, tag in (("x", 1), ("y", 2))}
    )
    fleet.factor()
    fleet.add("z", [deployment("api", "api", container={"image": "api"})])
    fleet.factor()
    assert fleet.settings("x", "api")["values"] == {"api": {"image": "api:1"}}
