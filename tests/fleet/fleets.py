"""Builds projects with several environments."""

import json

from ruamel.yaml import YAML

from tests.support import Project, config_map, container_of, deployment, thing

URL = "https://git.example.com/platform.git"


def shop(namespace, *, tag="1.4", replicas=2, host="shop.example.com", level="info", prefix=""):
    """A small app, as one cluster has it."""
    variables = [{"name": "LOG_LEVEL", "value": level}, {"name": "PUBLIC_URL", "value": f"https://{host}/"}]
    web = deployment(f"{prefix}web", namespace, container={"image": f"example.com/web:{tag}", "env": variables})
    if replicas != 1:  # as adoption writes it
        web["spec"]["replicas"] = replicas
    backend = {"service": {"name": f"{prefix}web", "port": {"number": 80}}}
    rule = {"host": host, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
    service = {"selector": {"app": f"{prefix}web"}, "ports": [{"port": 80, "targetPort": 8080}]}
    return {
        "namespace": thing("v1", "Namespace", namespace, None),
        "web": web,
        "service": thing("v1", "Service", f"{prefix}web", namespace, spec=service),
        "ingress": thing("networking.k8s.io/v1", "Ingress", f"{prefix}web", namespace, spec={"rules": [rule]}),
        "settings": config_map("settings", namespace),
    }


def three_shops():
    return {
        "dev": shop("shop-dev", tag="1.6", replicas=1, host="try.example.net", level="debug"),
        "staging": shop("shop-staging", tag="1.5", host="next.example.org"),
        "prod": shop("shop", replicas=5),
    }


def image_of(workload):
    return container_of(workload)["image"]


class Fleet(Project):
    def add(self, env, objects, applier="flux"):
        """Adopt an environment from a dump."""
        self.run("init", env, "--applier", applier, "--repo-url", URL)
        self.adopt(env, objects)

    def adopt(self, env, objects, *args, status=0):
        objects = objects.values() if isinstance(objects, dict) else objects
        return self.run("adopt", env, "-A", "--from", self.dump(*objects), *args, status=status)

    def start(self, envs):
        for env, objects in envs.items():
            self.add(env, objects)
        self.run("commit")
        return self

    def factor(self, *args):
        """Factor, and check that a new render gives every file of the output byte for byte."""
        self.run("render")
        before = self.files("manifests")
        result = self.run("factor", *args)
        self.run("render")
        assert self.files("manifests") == before
        return result.stdout

    def compare(self, *args):
        return json.loads(self.run("compare", *args, "--format=json").stdout)

    def load(self, path):
        return YAML(typ="safe").load(self.read(path))

    def settings(self, env, app):
        return self.load(f"overlays/{env}/overlay.yaml")["apps"][app]

    def rendered(self, env):
        return self.objects(f"manifests/{env}/apps")

    def replace(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new, 1))

    def append(self, path, text):
        self.write(path, self.read(path) + text)

    def source_texts(self):
        files = self.files("overlays") | self.files("templates")
        return {path: text.decode() for path, text in files.items() if path.endswith((".yaml", ".j2"))}

    def changed_lines(self, *paths):
        """The lines that were added or removed since the last commit, each with its sign."""
        self.git("add", "--intent-to-add", ".")
        lines = self.git("diff", "--unified=0", "--", *paths).splitlines()
        return [line[0] + line[1:].strip() for line in lines if line[0] in "+-" and line[:3] not in ("+++", "---")]
