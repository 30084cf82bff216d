"""Small charts for the tests, and ways to publish and install them with the real Helm."""

import base64
import gzip
import json
import subprocess
from dataclasses import dataclass

from ruamel.yaml import YAML

from gen import yaml
from lab import tools
from lab.charts import ChartRepository

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}, app.kubernetes.io/managed-by: Helm}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations:
        example.com/tier: web
        {{- range $key, $text := .Values.podAnnotations }}
        {{ $key }}: {{ tpl $text $ | quote }}
        {{- end }}
    spec:
      containers:
      - name: web
        image: example.com/web:{{ .Chart.Version }}
        envFrom:
        - secretRef: {name: {{ .Release.Name }}, optional: true}
        env:
        - {name: MODE, value: fast}
        {{- range $name, $value := .Values.env }}
        - {name: {{ $name }}, value: {{ $value | quote }}}
        {{- end }}
"""
SECRET = """\
{{- $password := .Values.password | default (randAlphaNum 20) }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData:
  password: {{ $password | quote }}
  url: postgres://web:{{ $password }}@{{ .Values.host | default "db" }}/web
  {{- range $key, $value := .Values.secretData }}
  {{ $key }}: {{ tpl $value $ | quote }}
  {{- end }}
"""
SECRET_CHECKSUM = {"checksum/secret": '{{ include (print $.Template.BasePath "/secret.yaml") . | sha256sum }}'}
WEBHOOK = """\
{{- $ca := genCA "ca" 30 }}
{{- $pair := genSignedCert "hook" nil nil 30 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}-tls}
data: {ca.crt: {{ b64enc $ca.Cert }}, tls.crt: {{ b64enc $pair.Cert }}, tls.key: {{ b64enc $pair.Key }}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }}}
webhooks:
- name: nothing.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: hook, namespace: {{ .Release.Namespace }}}
    caBundle: {{ b64enc $ca.Cert }}
"""


def settings(name="settings", **data):
    lines = "".join(f"\n  {key}: {value}" for key, value in (data or {"mode": "fast"}).items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:{lines}\n"


def secret_with(**data):
    lines = "".join(f"\n  {key}: {value}" for key, value in data.items())
    return f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: web\nstringData:{lines}\n"


def hook(name, events, weight=0, argument="once"):
    return f"""\
apiVersion: batch/v1
kind: Job
metadata:
  name: {name}
  annotations: {{helm.sh/hook: "{events}", helm.sh/hook-weight: "{weight}", helm.sh/hook-delete-policy: hook-succeeded}}
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      containers:
      - {{name: job, image: "example.com/job:1", args: ["{argument}"]}}
"""


def write_chart(directory, version="1.0.0", values=None, name="web", files=None, **templates):
    """Write a chart that has a template NAME.yaml for each keyword, and the other `files` by their paths."""
    texts = {
        "Chart.yaml": yaml.dump({"apiVersion": "v2", "name": name, "version": version}),
        "values.yaml": yaml.dump(values or {}),
        **{f"templates/{stem}.yaml": text for stem, text in templates.items()},
        **(files or {}),
    }
    for path, text in texts.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(text)
    return directory


@dataclass
class Publisher:
    repository: ChartRepository
    tmp_path_factory: object

    @property
    def url(self):
        return self.repository.url

    def publish(self, *args, **templates):
        """Publish a chart as `write_chart` writes it, and return its archive."""
        return self.repository.publish(write_chart(self.tmp_path_factory.mktemp("chart"), *args, **templates))

    def app(self, version="1.0.0", name="web", **settings):
        return {"helm": {"repo": self.url, "name": name, "version": version}, **settings}


def helm(plane, *args, values=None, major=4):
    program = tools.HELM_3 / "helm" if major == 3 else "helm"
    return plane.run(program, *map(str, args), *(["--values=-"] if values else []), stdin=json.dumps(values))


def shell(project, plane, command, home=None):
    """Run a command that gitops-gen has printed, in the project."""
    env = plane.env | ({"HOME": str(home)} if home else {})
    return subprocess.run(["sh", "-c", command], cwd=project.root, env=env, capture_output=True, text=True)


def run_printed(project, plane, command):
    done = shell(project, plane, command)
    assert done.returncode == 0 and "error" not in done.stderr.lower(), done.stdout + done.stderr


def retire(project, plane, *apps):
    script = project.run("helm", "retire", "prod", *apps).stdout
    done = subprocess.run(["sh"], input=script, env=plane.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return script


def live(plane, namespace, kind, name):
    return json.loads(plane.kubectl("get", kind, name, "-n", namespace, "-o", "json", "--show-managed-fields"))


def secret_values(plane, namespace, name):
    return {
        key: base64.b64decode(value).decode() for key, value in live(plane, namespace, "secret", name)["data"].items()
    }


def everything_in(project):
    """Return the content of every file of a project and of its cache, with archives unzipped."""
    files = project.files() | {path.name: path.read_bytes() for path in project.root.glob(".gitops-gen/cache/*")}
    return b"\n".join(gzip.decompress(content) if path.endswith(".tgz") else content for path, content in files.items())


def assert_not_in_project(project, *texts):
    everything = everything_in(project)
    for text in texts:
        assert text.encode() not in everything
        assert base64.b64encode(text.encode()) not in everything


def overlay_of(project):
    return YAML(typ="safe").load(project.read("overlays/prod/overlay.yaml"))


def notes_of(project, *command):
    """Return the notes of `diff` or `plan` by their codes, each as a list."""
    found = {}
    for note in json.loads(project.run(*command, "--format=json", status=None).stdout)["notes"]:
        found.setdefault(note["code"], []).append(note)
    return found
