"""Objects that hold a credential, and objects that only look as if they did. The labels are model-labelled.

Every value is made up when this module is imported, so that no token stands in the repository.
"""

import base64
import json
import random
import string

from tests.support import config_map, deployment, thing

_CHANCE = random.Random(13)
HEX = "0123456789abcdef"


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_CHANCE.choice(alphabet) for _ in range(length))


def b64(text):
    return base64.b64encode(text.encode()).decode()


def github_token():
    return "ghp" + "_" + made_up(36)


def private_key(kind="RSA "):
    return f"-----BEGIN {kind}PRIVATE" + f" KEY-----\n{made_up(64)}\n{made_up(64)}\n-----END {kind}PRIVATE KEY-----\n"


def variable(name, value):
    return deployment(container={"env": [{"name": name, "value": value}]})


def command(*words):
    return deployment(container={"command": [words[0]], "args": list(words[1:])})


def file(name, text):
    return config_map(**{name: text})


def custom(**spec):
    return thing("example.com/v1", "Widget", "main", spec=spec)


def annotated(key, value):
    return thing("v1", "Service", "web", metadata={"annotations": {key: value}})


V = made_up(18)
WEAK = "hunter2"
_JWT = ".".join(b64(part).rstrip("=") for part in ('{"alg":"HS256","typ":"JWT"}', '{"sub":"shop","iat":1700000000}'))
_SLACK = "https://hooks.slack" + f".com/services/T{made_up(8).upper()}/B{made_up(10).upper()}/{made_up(24)}"

CREDENTIALS = {
    # Known shapes, under names that tell nothing.
    "github": variable("UPSTREAM", github_token()),
    "github in a comment": file("notes.txt", f"# was {github_token()}\nmode=fast\n"),
    "gitlab": custom(mirror="glpat" + "-" + made_up(20)),
    "slack webhook": variable("NOTIFY", _SLACK),
    "slack bot": annotated(
        "example.com/bot", "xoxb" + f"-{made_up(12, '123456789')}-{made_up(12, '123456789')}-{V}abcDEF"
    ),
    "stripe": file("billing", "sk" + "_live_" + made_up(24)),
    "google": command("maps", "AIza" + made_up(35)),
    "jwt": variable("IDENTITY", f"{_JWT}.{made_up(43)}"),
    "npm": file(".npmrc", "//registry.example.com/:_authToken=npm" + "_" + made_up(36)),
    "private key": file("server", private_key()),
    "private key in json": file("account.json", json.dumps({"type": "account", "pem": private_key("")})),
    # Variables and keys.
    "password": variable("DB_PASSWORD", WEAK),
    "password with more after it": variable("DB_PASSWORD_PROD", V),
    "password with an unknown word after it": variable("PASSWORD_EUROPE", V),
    "password run together": variable("PGPASSWORD", "postgres"),
    "password with a telling word": variable("POSTGRES_PASSWORD", "accounts-pwd"),
    "password with a dollar": variable("PASS", "$ecret-1"),
    "password of digits": variable("REDIS_PASSWORD", "846251"),
    "passphrase of words": variable("GPG_PASSPHRASE", "correct horse battery staple"),
    "webhook secret": variable("STRIPE_WEBHOOK_SECRET", V),
    "jwt secret of words": variable("JWT_SECRET", "keyboard-cat-forever"),
    "secret key base": variable("SECRET_KEY_BASE", "!" + WEAK),
    "aws secret": variable("AWS_SECRET_ACCESS_KEY", f"/{made_up(20)}+{made_up(18)}"),
    "licence key": variable("LICENSE_KEY", made_up(40, HEX)),
    "token": variable("CI_TOKEN", V),
    "user and password": variable("NEO4J_AUTH", f"neo4j/{V}"),
    "dotted key": file("spring.datasource.password", WEAK),
    # Custom kinds and annotations.
    "client secret": custom(oidc={"clientID": "shop", "clientSecret": V}),
    "secret access key": custom(s3={"secretAccessKey": V}),
    "key below a telling name": custom(api={"key": V}),
    "api key": custom(apiKey=V),
    "number": custom(auth={"password": 20481024}),
    "nested value": custom(password={"value": WEAK}),
    "list of keys": custom(apiKeys=[V]),
    "named parameter": custom(parameters=[{"name": "db.password", "value": WEAK}]),
    "embedded secret": custom(objects=[thing("v1", "Secret", "db", stringData={"dsn": V})]),
    "embedded secret with a url": custom(objects=[thing("v1", "Secret", "db", stringData={"a": f"db://a:{V}@b"})]),
    "password with a space": variable("DB_PASSWORD", f"it is {V}"),
    "embedded secret as text": custom(manifest=f"apiVersion: v1\nkind: Secret\ndata:\n  a: {b64(V)}\n"),
    "yaml in a custom kind": custom(values=f"db:\n  user: shop\n  password: {WEAK}\n"),
    "json in an annotation": annotated("example.com/checks", json.dumps({"instances": [{"password": WEAK}]})),
    "header": custom(headers=[{"name": "Authorization", "value": f"Bearer {V}"}]),
    # Syntaxes.
    "yaml": file("app.yaml", f"smtp:\n  auth_password: '{V}'\n"),
    "yaml block": file("app.yaml", f"token: >-\n  {V}\n"),
    "yaml with a template": file("app.yaml", f"host: {{{{ host }}}}\npassword: {WEAK}\n"),
    "yaml variables": file("values.yaml", f"env:\n- name: DB_PASS\n  value: {WEAK}\n"),
    "json": file("app.json", json.dumps({"Jwt": {"SigningKey": V}}, indent=2)),
    "ini": file("grafana.ini", f"[security]\nadmin_user = admin\nadmin_password = {WEAK}\n"),
    "ini with crlf": file("app.ini", f"[db]\r\npassword={WEAK}\r\n"),
    "toml": file("app.toml", f'[output]\ntoken = "{V}"\n'),
    "properties": file("kafka.properties", f"ssl.keystore.password={WEAK}\n"),
    "jaas": file("jaas.conf", f'Client {{ LoginModule required username="a" password="{WEAK}"; }};'),
    "xml element": file("settings.xml", f"<server><id>a</id><password>{WEAK}</password></server>"),
    "xml attribute": file("users.xml", f'<user username="admin" password="{WEAK}"/>'),
    "xml property": file("beans.xml", f'<property name="password" value="{WEAK}"/>'),
    "xml pair": file("site.xml", f"<property>\n<name>fs.s3a.secret.key</name>\n<value>{V}</value>\n</property>"),
    "shell": file("start.sh", f'#!/bin/sh\nexport API_TOKEN="{V}"\nexec app\n'),
    "shell default": file("start.sh", f'p="${{DB_PASSWORD:-{WEAK}}}"\n'),
    "python": file("settings.py", f'import os\nSECRET_KEY = "{V}"\n'),
    "default in a program": file("app.js", f"const key = process.env.JWT_SECRET || '{V}';\n"),
    "router": file("frr.conf", f"router bgp 65010\n neighbor 10.0.0.1 password {V}\n"),
    "php": file("config.php", f"<?php\ndefine('DB_PASSWORD', '{WEAK}');\n"),
    "sql": file("init.sql", f"CREATE USER shop WITH PASSWORD '{WEAK}';\n"),
    "redis": file("redis.conf", f"port 6379\nrequirepass {WEAK}\n"),
    "redis user": file("users.acl", f"user shop on >{V} ~* +@all\n"),
    "fluent bit": file("output.conf", f"[OUTPUT]\n    Name es\n    HTTP_Passwd {V}\n"),
    "nginx header": file("proxy.conf", f'proxy_set_header Authorization "Bearer {V}";\n'),
    "basic header": file("probe.txt", f"Authorization: Basic {b64('shop:' + WEAK)}\n"),
    "netrc": file(".netrc", f"machine git.example.com login shop password {WEAK}\n"),
    "sentinel": file("sentinel.conf", f'sentinel auth-pass main "{WEAK}"\n'),
    "pgpass": file(".pgpass", f"db:5432:shop:shop:{WEAK}\n"),
    # Connection strings.
    "url": variable("QUEUE", f"amqp://app:{WEAK}@queue"),
    "url without a user": variable("CACHE", f"redis://:{V}@cache:6379"),
    "jdbc": variable("DB", f"jdbc:mysql://db/shop?user=shop&password={WEAK}&ssl=true"),
    "ado": variable("DB", f"Server=db;User Id=sa;Password={WEAK};Encrypt=True"),
    "odbc": variable("DB", f"Driver={{SQL Server}};Uid=shop;Pwd={{{V};!}};"),
    "libpq": variable("DB", f"host=db user=shop password={WEAK} sslmode=require"),
    "go dsn": variable("DB", f"shop:{WEAK}@tcp(db:3306)/shop"),
    "query": variable("HOOK", f"https://example.com/hook?access_token={V}"),
    # Command lines.
    "flag with equals": command("app", f"--api-key={WEAK}"),
    "flag and value": command("app", "--password", WEAK),
    "flag in a script": command("sh", "-c", f"app --password {WEAK} --verbose"),
    "java": variable("JAVA_OPTS", f"-Xmx1g -Djavax.net.ssl.trustStorePassword={V}"),
    "mysql": command("sh", "-c", f"mysqldump -u root -p{WEAK} shop"),
    "redis-cli": command("redis-cli", "-a", WEAK, "ping"),
    "curl": command("sh", "-c", f"curl -u admin:{WEAK} http://search:9200"),
    "positional": command("sh", "-c", f"rabbitmqctl add_user shop {V}"),
    "piped": command("sh", "-c", f"echo '{V}' | docker login -u shop --password-stdin"),
    "secret in a script": command(
        "sh", "-c", f"kubectl apply -f - <<EOF\nkind: Secret\nstringData:\n  a: {WEAK}\nEOF\n"
    ),
    # Base64.
    "kubeconfig": file("config", f"users:\n- name: a\n  user:\n    client-key-data: {b64(private_key('EC '))}\n"),
    "docker": file("config.json", json.dumps({"auths": {"example.com": {"auth": b64(f"a:{WEAK}")}}})),
    "binary data": thing("v1", "ConfigMap", "settings", binaryData={"a": b64(f"[db]\npassword = {WEAK}\n")}),
}

LOOK_ALIKES = {
    # Code that reads a value.
    "shell default": file("start.sh", 'p="${DB_PASSWORD:-}"\n'),
    "shell required": file("start.sh", ': "${DB_PASSWORD:?is not set}"\n'),
    "shell file": file("start.sh", "export DB_PASSWORD=$(cat /run/secrets/db)\nTOKEN=`cat /token`\n"),
    "shell comparison": file("start.sh", 'if [ "$PASSWORD" = "" ]; then echo "Error: no password: set one"; fi\n'),
    "shell escaped": file("start.sh", 'command="REDISCLI_AUTH="\\$REDIS_PASSWORD" redis-cli info"\n'),
    "shell end of a string": file("start.sh", 'echo "sentinel auth-pass main $REDIS_PASSWORD" >> sentinel.conf\n'),
    "shell format": file("start.sh", 'printf "sentinel auth-pass %s %s" main "$REDIS_PASSWORD"\n'),
    "shell directory": file("start.sh", "PWD=workspace\n"),
    "shell prompt": file("start.sh", 'read -p "Password: " password\necho "token: $token"\n'),
    "python environment": file("job", 'token = os.environ["TOKEN"]\n'),
    "python call": file("job", 'password = getpass()\nsecret = client.read("db")\n'),
    "python variable": file("job.py", "def login(password: str):\n    connect(password=pw, token=None)\n"),
    "javascript": file("app.js", "const token = req.headers.authorization;\nlogin({password: process.env.PW});\n"),
    "lua": file("auth.lua", 'local token = ngx.var.http_token\nngx.log(ngx.ERR, "token: " .. token .. "!")\n'),
    "shell message": file("start.sh", 'echo "Password: accepted"\n'),
    "sql schema": file("schema.sql", "CREATE TABLE users (\n  api_key char(40),\n  token text\n);\n"),
    "python model": file("models.py", "password = Column(String(128))\n"),
    "terraform": file("main", "password = var.db_password\n"),
    "flag with a variable": command("sh", "-c", 'app --password "$DB_PASSWORD"'),
    "mysql with a variable": command("sh", "-c", 'mysql -u root -p"$MYSQL_ROOT_PASSWORD" -e "select 1"'),
    "mkdir": command("sh", "-c", "mkdir -p data && chown mysql data"),
    "bearer with a variable": command("sh", "-c", 'curl -H "Authorization: Bearer $(cat /token)" http://api'),
    # References.
    "kubernetes": variable("DB", "postgres://app:$(PASSWORD)@db"),
    "argo": file("dex.config", "connectors:\n- config:\n    clientSecret: $dex.github.clientSecret\n"),
    "argo with a secret": file("oidc.config", "name: a\nclientSecret: $oidc-login:clientSecret\n"),
    "argo notifications": file("service.slack", "token: $slack-token\n"),
    "grafana": file("grafana.ini", "[database]\npassword = $__file{/etc/pw}\n"),
    "go template": file("app.tmpl", 'password: {{ .Data.password | quote }}\ntoken = "{{ env "T" }}"\n'),
    "ruby template": file("database.yml", "password: <%= ENV['PW'] %>\n"),
    "fluentd": file("fluent.conf", "<match **>\n  password \"#{ENV['PW']}\"\n</match>\n"),
    "symfony": file("db.yaml", "db:\n  password: '%env(DB_PASSWORD)%'\n"),
    "yaml tag": file("home.yaml", "api:\n  password: !secret api_password\n"),
    "vault": variable("DB_PASSWORD", "vault:secret/data/shop#password"),
    "arn": variable("DB_SECRET", "arn:aws:secretsmanager:eu-west-1:111122223333:secret:shop-Ab12Cd"),
    "path": variable("DB_PASSWORD", "/run/secrets/db"),
    "xml": file("settings.xml", "<password>${env.PW}</password>"),
    # Names of things.
    "secret of credentials": custom(credentialsSecret="tracing-login"),
    "existing secret": custom(existingSecret="redis7"),
    "bare secret": custom(secret="grafana-admin"),
    "secret with a suffix": custom(passwordSecret="db-login-7h8g9f6k2m"),
    "key in a secret": custom(secretName="db", secretKey="password", passwordKey="admin-password"),
    "keys in a secret": custom(secretKeys={"password": "admin", "clientSecret": "oidc"}),
    "secret reference": deployment(
        container={"env": [{"name": "DB_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}]}
    ),
    "webhook's secret": variable("WEBHOOK_SECRET", "webhook-certs"),
    "tls secret": command("controller", "--default-tls-secret=ingress/wildcard2024"),
    "ingress": annotated("nginx.ingress.kubernetes.io/auth-secret", "basic-auth"),
    "health check": file("resource.customizations.health.external-secrets.io_ExternalSecret", "hs = {}\nreturn hs\n"),
    "name of a variable": custom(password="DB_PASSWORD"),
    "cluster token": command("etcd", "--initial-cluster-token", "etcd-cluster-1"),
    "topology key": custom(topologyKey="kubernetes.io/hostname", key="a1b2c3d4e5f6a7b8"),
    "routing key": variable("ROUTING_KEY", "orders.created.v1"),
    "rbac": custom(rules=[{"resources": ["secrets", "serviceaccounts/token"], "verbs": ["get"]}]),
    # Settings about a credential.
    "file": variable("DB_PASSWORD_FILE", "db"),
    "url": variable("TOKEN_URL", "https://login.example.com/token"),
    "lifetime": file("app.ini", "token_ttl = 3600\naccess_token = 15m\nmax_tokens = 4096\n"),
    "policy": file("app.properties", "password.min.length=12\npassword.encoder=argon2\n"),
    "switch": variable("ALLOW_EMPTY_PASSWORD", "yes"),
    "postgres": file("postgresql.conf", "password_encryption = scram-sha-256\n"),
    "algorithm": variable("TOKEN_SIGNING_ALG", "RS256"),
    "date": annotated("example.com/password-rotated-at", "2025-03-14T09:00:00Z"),
    "hba": file("pg_hba.conf", "host all all 10.0.0.0/8 password\n"),
    "sshd": file("sshd_config", "PasswordAuthentication no\nPermitEmptyPasswords no\n"),
    "nginx": file("nginx.conf", "proxy_pass http://web;\nfastcgi_pass php:9000;\nserver_tokens off;\n"),
    "standard input": command("docker", "login", "--password-stdin", "registry.example.com"),
    "interface text": file("en.json", json.dumps({"password": "Password", "token": "The token has expired"})),
    # Ciphertext, hashes and public things.
    "sealed": thing("bitnami.com/v1alpha1", "SealedSecret", "db", spec={"encryptedData": {"password": made_up(700)}}),
    "sops": custom(password=f"ENC[AES256_GCM,data:{V},iv:{made_up(43)}=,type:str]"),
    "jasypt": file("app.properties", f"db.password=ENC({made_up(32)})\n"),
    "bcrypt": file("web.yml", f"basic_auth_users:\n  admin: $2y$10${made_up(53)}\n"),
    "checksum": annotated("checksum/secret", made_up(64, HEX)),
    "checksum of a service": annotated("checksum/datadog", made_up(32, HEX)),
    "digest": deployment(container={"image": f"example.com/token-service@sha256:{made_up(64, HEX)}"}),
    "certificate": file("ca.crt", f"-----BEGIN CERTIFICATE-----\n{made_up(64)}\n-----END CERTIFICATE-----\n"),
    "public key": variable("JWT_PUBLIC_KEY", made_up(44)),
    "ssh key": variable("DEPLOY_KEY", f"ssh-ed25519 AAAA{made_up(64)} shop"),
    "client id": variable("OAUTH_CLIENT_ID", made_up(32, HEX)),
    "heading of a key": file("check.sh", 'grep -q -- "-----BEGIN RSA PRIVATE KEY-----" /tls/key\n'),
    # Comments, placeholders and empty values.
    "comment": file("app.yaml", "# secret: placeholder\nmode: fast\n"),
    "comment in an ini": file("app.ini", f"[db]\n;password = {WEAK}\nhost = db  # password = {WEAK}\n"),
    "comment in xml": file("app.xml", f"<a>\n<!--\n<password>{WEAK}</password>\n-->\n</a>"),
    "example url": file("README", "Set it like postgres://user:password@host/db\n"),
    "placeholder": variable("API_KEY", "<your-api-key>"),
    "masked": variable("DB_PASSWORD", "********"),
    "empty": variable("DB_PASSWORD", ""),
    "empty in a query": variable("HOOK", "https://example.com/hook?access_token="),
    "empty in an ini": file("app.ini", "[db]\npassword =\nuser = shop\n"),
    "port in a url": variable("HOOK", "https://example.com:443/a@b"),
    "embedded secret without values": custom(template=thing("v1", "Secret", "db", stringData={"a": "{{ .a }}"})),
}


def secret(name="db", namespace="shop", metadata=None, type="Opaque", **values):
    data = {key: b64(value) for key, value in values.items()}
    return thing("v1", "Secret", name, namespace, metadata, type=type, data=data)
