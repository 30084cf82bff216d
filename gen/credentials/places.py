"""Finds the credentials that their place gives away, and not a name: in a URL, a header or a known command."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gen.credentials.literals import looks_like_a_password
from gen.credentials.setting_values import ARGUMENT, VALUE, Setting, value_of
from gen.credentials.telling_names import Hint


class _Place(NamedTuple):
    part: str  # in lower case. Text that lacks it cannot match, and is spared the pattern.
    pattern: str
    hint: Hint = Hint.PASSWORD


def _after_flag(programs: str, flag: str) -> _Place:
    return _Place(f" {flag[:2].lower()}", rf"\b(?:{programs})\b[^\n|;&]{{0,300}}?[ \t]{flag}{ARGUMENT}")


_USER = r"[\w.@+-]{1,80}"
_HEADER_VALUE = r"(?P<text>[\w.~+/=:-]{8,})(?![\w({\[])"
# Kingfisher knows most of these, but only at the lengths that it has seen.
_PREFIXES = "hf_|gh[pousr]_|glpat-|xox[abpr]-|whsec_|[sr]k_live_|sk-(?:proj|ant)-|hv[sb][.]"
_IN_A_COMMAND = "a password on a command line"

_PLACES = {
    "a password in a URL": (
        _Place("@", r"://[^\s/:@\"']{0,200}:(?P<text>[^\s/@\"']{1,300})@"),
        _Place("@", rf"(?<![\w.@+-]){_USER}:(?P<text>[^\s@\"']{{1,300}})@(?:tcp|unix)\("),  # Go's MySQL driver
        _Place("oracle:", r"oracle:\w{1,10}:\w{1,80}/(?P<text>[^\s@]{1,300})@"),
    ),
    "a token in a URL": (
        _Place("webhooks/", r"discord(?:app)?\.com/api/webhooks/\d+/(?P<text>[\w-]+)", Hint.WEAK),
        _Place("/bot", r"telegram\.org/bot(?P<text>\d+:[\w-]+)", Hint.WEAK),
    ),
    "a credential in a header": (
        _Place("bearer ", rf"(?i:\bbearer) +{_HEADER_VALUE}", Hint.LIKELY),
        _Place("authorization", rf"(?i:authorization)\W{{1,6}}[A-Za-z-]{{3,20}} +{_HEADER_VALUE}", Hint.LIKELY),
        _Place("honeycomb", r"(?i:x-honeycomb-team)[=:] ?(?P<text>\w+)", Hint.WEAK),
    ),
    "a value with the prefix of a token": (_Place("", rf"(?<![\w-])(?P<text>(?:{_PREFIXES})[\w-]{{20,}})", Hint.WEAK),),
    _IN_A_COMMAND: (
        _after_flag(r"(?:mysql|mariadb)\w{0,10}", "-p"),
        _after_flag(r"sshpass|mongo\w{0,10}|cqlsh|(?:docker|podman|helm registry|oc|az) login", "-p +"),
        _after_flag(r"sqlcmd|mosquitto_\w{1,10}", "-P +"),
        _after_flag(r"(?:redis|valkey)-cli", "-a +"),
        _after_flag(r"ldap\w{1,10}", "-w +"),
        _Place(
            "curl", rf"""\bcurl\b[^\n|;&]{{0,300}}? (?:-[a-zA-Z]{{0,6}}u|--user)[ ="']*{_USER}:(?P<bare>[^\s"']+)"""
        ),
    ),
    "a password in a setting": (
        _Place("'", r"(?i:\b(?:password|identified(?: with \w+)? by)) +'(?P<text>[^'\n]+)'"),  # SQL
        _Place("login", rf"\blogin +\S{{1,200}}\s+password +{VALUE}"),  # .netrc
        _Place(":", r"^[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[\w-]+:(?P<text>\S+)$"),  # .pgpass
        _Place('" "', r'^"[\w.-]+" "(?P<text>[^\s"]+)"$', Hint.LIKELY),  # PgBouncer
        _Place("user ", r"^[ \t]*user \S+ on [^\n>]{0,200}>(?P<text>\S+)"),  # Redis
        _Place("auth-pass", rf"\bauth-pass +\S+ +{VALUE}"),  # Redis Sentinel
        _Place("insecure-", rf"\binsecure-password +{VALUE}"),  # HAProxy
        _Place("stats auth", rf"\bstats auth +{_USER}:{VALUE}"),  # HAProxy
        _Place("user.info", rf"\buser\.info *[=:] *{_USER}:{VALUE}"),  # Kafka's schema registry
    ),
}
_EXAMPLE_PASSWORDS = ("password", "pass", "passwd", "pwd", "pw")

# These take a password among their arguments, or from a pipe.
_TAKES_A_PASSWORD = re.compile(
    r"\b(?:add_user|change_password|chpasswd|(?:ht|smb|mosquitto_)passwd|password-stdin|alias set|host add"
    r"|SecureString|vault login|operator unseal)\b|[.:](?:login|auth|authenticate)\(|\bauth=\("
)
_WORD = r"""[^\s"'(),;:|&]+"""
_AFTER_A_KEYWORD = re.compile(rf"""(?i:\b(?:password|passwd|psk|secret)) +["']?({_WORD})""")
_SECRET_IN_A_SCRIPT = re.compile(
    r"^ *kind: Secret\n(?:(?!---).*\n){0,30}?(?P<indent> *)(?:stringData|data):\n(?P<entries>(?:(?P=indent) +.*\n)+)",
    re.MULTILINE,
)


def settings_in_places(text: str) -> Iterator[Setting]:
    lower_case = text.lower()
    for what, places in _PLACES.items():
        for place in places:
            if place.part not in lower_case:
                continue
            for found in re.finditer(place.pattern, text, re.MULTILINE):
                value = value_of(found)
                if value and value not in _EXAMPLE_PASSWORDS:
                    yield Setting(place.hint, value, what)
    for word in _words_that_may_be_passwords(text):
        if looks_like_a_password(word):
            yield Setting(Hint.PASSWORD, word, _IN_A_COMMAND)
    for secret in _SECRET_IN_A_SCRIPT.finditer(text):
        for value in re.findall(r"^ *[\w.-]+: +(.+)", secret["entries"], re.MULTILINE):
            yield Setting(Hint.PASSWORD, value.strip("\"'"), "the value of an embedded Secret")


def _words_that_may_be_passwords(text: str) -> Iterator[str]:
    """Yield the words of commands such as `rabbitmqctl add_user shop VALUE`, and those after `password`."""
    yield from _AFTER_A_KEYWORD.findall(text)
    if not _TAKES_A_PASSWORD.search(text):
        return
    for command in re.split(r"\n|&&", text):
        if program := _TAKES_A_PASSWORD.search(command):
            is_piped = "|" in command[: program.start()]
            yield from re.findall(_WORD, command if is_piped else command[program.end() :])
