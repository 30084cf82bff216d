"""Image overrides, beside the real kustomize."""

from itertools import product

import pytest

from tests.render.peers import kustomize
from tests.support import container_of, deployment, thing

DIGEST, NEW_DIGEST = (f"sha256:{letter * 64}" for letter in "ab")


def rendered(project, objects, overrides):
    project.write("overlays/prod/adopted/shop/all.yaml", {"apiVersion": "v1", "kind": "List", "items": objects})
    project.configure(images=overrides)
    project.run("render")
    output = project.output()
    return [output[f"{obj['kind']}/{obj['metadata']['name']}"] for obj in objects]


def test_every_form_of_override_and_image_gives_what_kustomize_gives(programs, offline, tmp_path):
    objects, overrides = [], []
    forms = product(
        ["", "example.com:5000/team/"], [None, "mirror.example.com:5000/new"], [None, "1.10"], [None, NEW_DIGEST]
    )
    for number, (registry, new_name, new_tag, digest) in enumerate(forms):
        name = f"{registry}app{number}"
        settings = {"name": name, "newName": new_name, "newTag": new_tag, "digest": digest}
        overrides.append({key: value for key, value in settings.items() if value})
        near_misses = [f"{name}-debug:1", f"other/{name.replace(':', '-')}:1", f"{name}/tool"]
        images = [name, f"{name}:1", f"{name}@{DIGEST}", f"{name}:1@{DIGEST}", *near_misses]
        containers = [{"name": f"c{index}", "image": image} for index, image in enumerate(images)]
        pod = {"containers": containers, "initContainers": [{"name": "init", "image": name}]}
        job = {"schedule": "@daily", "jobTemplate": {"spec": {"template": {"spec": pod}}}}
        objects += [
            thing("apps/v1", "Deployment", f"web-{number}", spec={"template": {"spec": pod}}),
            thing("batch/v1", "CronJob", f"job-{number}", spec=job),
            thing("example.com/v1", "Widget", f"widget-{number}", spec={"image": name, "pods": [pod]}),
        ]
    overrides.append({"name": "mirror.example.com:5000/new", "newName": "second.example.com/new"})
    expected = kustomize(tmp_path, objects, images=overrides)
    assert [obj["spec"] for obj in rendered(offline, objects, overrides)] == [obj["spec"] for obj in expected]


def test_unlike_kustomize_a_name_is_no_pattern_and_a_volume_keeps_its_image(programs, offline, tmp_path):
    web = deployment(container={"image": "example.com/app:1"})
    web["spec"]["template"]["spec"]["volumes"] = [{"name": "data", "image": {"reference": "example.com/app:1"}}]
    objects = [web, deployment("other", container={"image": "example-com/app:1"})]
    overrides = [{"name": "example.com/app", "newTag": "2"}]

    def tags(web, other):
        [volume] = web["spec"]["template"]["spec"]["volumes"]
        return [
            image[-1]
            for image in (container_of(web)["image"], volume["image"]["reference"], container_of(other)["image"])
        ]

    assert tags(*rendered(offline, objects, overrides)) == ["2", "1", "1"]
    assert tags(*kustomize(tmp_path, objects, images=overrides)) == ["2", "2", "2"]


@pytest.mark.parametrize(
    "override",
    [
        {"newName": "mirror/app:2"},
        {"newTag": "app:2"},
        {"newTag": f"2@{DIGEST}", "digest": DIGEST},
        {"digest": f"@{DIGEST}"},
    ],
)
def test_an_override_that_gives_two_tags_or_digests_is_refused(offline, override):
    offline.write("overlays/prod/adopted/shop/web.yaml", deployment())
    offline.configure(images=[{"name": "example.com/app", **override}])
    assert "overlay.yaml: the override of example.com/app gives Deployment shop/web the image" in offline.refuses(
        "render"
    )
