"""`explain` names the value that set a field, and the file that gave it."""

from tests.support import config_map

ENV = "spec.template.spec.containers[name=app].env"


def test_each_value_is_named_with_its_file(factored):
    text = factored.run("explain", "prod", "Deployment/web").stdout
    assert "Set by value web.replicas in overlays/prod/overlay.yaml:\n  spec.replicas\n" in text
    assert f"Set by value web.logLevel in templates/shop/app.yaml:\n  {ENV}[name=LOG_LEVEL].value\n" in text
    assert f"Set by value host in overlays/prod/overlay.yaml:\n  {ENV}[name=PUBLIC_URL].value\n" in text


def test_an_equal_text_is_not_taken_for_the_value_and_a_patch_goes_over_it(offline):
    data = 'data: {a: "{{ values.a }}", b: "{{ values.b }}", c: same, d: "{{ values.on }}", e: "{{ values.a }}"}\n'
    offline.write(
        "templates/t/map.yaml.j2", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ values.name }}}\n" + data
    )
    offline.write("templates/t/app.yaml", {"values": {"a": "same", "name": "settings", "on": True}})
    offline.write("overlays/_base/overlay.yaml", {"apps": {"shop": {"template": "t", "values": {"b": "same"}}}})
    offline.write("overlays/prod/patch.yaml", config_map(e="other"))
    offline.configure(extends="../_base", apps={"shop": {"patches": ["patch.yaml"]}})
    text = offline.run("explain", "prod", "ConfigMap/settings").stdout
    assert "Set by value a in templates/t/app.yaml:\n  data.a\n\n" in text
    assert "Set by value b in overlays/_base/overlay.yaml:\n  data.b\n\n" in text
    assert "Set by value on in templates/t/app.yaml:\n  data.d\n\n" in text
    assert "Set by value name in templates/t/app.yaml:\n  metadata.name\n\n" in text
    assert "Set by overlays/prod/patch.yaml:\n  data.e\n" in text


def test_a_field_that_a_patch_removes_is_named_with_the_patch(offline):
    offline.write("overlays/prod/adopted/shop/settings.yaml", config_map(a="1", b="2", c="3"))
    offline.write("overlays/prod/drop.yaml", config_map(a=None, b=None))
    offline.write("overlays/prod/restore.yaml", config_map(b="4"))
    offline.configure(apps={"shop": {"patches": ["drop.yaml", "restore.yaml"]}})
    text = offline.run("explain", "prod", "ConfigMap/settings").stdout
    assert "Set by overlays/prod/restore.yaml:\n  data.b\n" in text
    assert text.endswith("\nRemoved by overlays/prod/drop.yaml:\n  data.a\n")
