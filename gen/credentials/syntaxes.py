"""Finds the settings in text of unknown syntax: INI, properties, XML, shell, code and command lines.

Nothing is parsed. Each pattern matches one way in which a name, or a place, comes with a value. The repeats that can
start anywhere are bounded, so that the time grows linearly with the text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gen.credentials.literals import is_name
from gen.credentials.telling_names import TELLING_PART, Hint, hint_of, is_telling_word, words_of


class Setting(NamedTuple):
    hint: Hint
    value: str
    what: str = "a setting with the name of a credential"


_NAME = r"(?<![\w.-])(?P<name>[\w.-]{1,120}+)"
_QUOTED = r"""\\?(?:"{2})?"(?P<double>[^"\n]{0,2000}?)\\?"|'(?P<single>[^'\n]{0,2000}+)'"""
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>[^\s"'\\]{{1,2000}}+))"""
_ARGUMENT = rf"(?![-<>|&;]){_VALUE}"
_XML_TEXT = r"\s*+(?:<!\[CDATA\[)?(?P<single>[^<\n]{1,2000}?)(?:\]\]>)?\s{0,200}+"
_MORE_WORDS = r"[^\n|;&]{0,300}?[ \t]"

# A name with its value.
_NAMED = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        # The value is only looked at, since it may hold the next setting, as a connection string does.
        rf"""{_NAME}\\?["']?\]?[ \t]*(?::=|=>|=(?![=~])|(?<![ \t]):(?=["'\\])|:(?=[ \t]))[ \t]*(?={_VALUE})""",
        rf"(?:^|[ \t{{]){_NAME}:(?![:/?+=-]){_VALUE}",  # without the space, and not as a part of an ARN
        r"\$\{(?P<name>\w{1,120}):?[-=](?P<single>[^}\n]{1,200})\}",  # the default of a shell's variable
        rf"(?<![\w-])(?P<name>--?[A-Za-z][\w.-]{{0,80}}+)[ \t]+(?:\\\n[ \t]*)?{_ARGUMENT}",
        rf"^[ \t]*{_NAME}[ \t]+(?![=:]){_VALUE};?[ \t]*$",  # requirepass VALUE
        rf"(?i:\b(?:set|env|setenv|\w{{1,20}}_param|\w{{0,20}}header))[ \t]+\$?{_NAME}[ \t]+(?![=:]){_VALUE}",
        rf"""\([ \t]*["']{_NAME}["'][ \t]*,[ \t]*(?:{_QUOTED})[ \t]*\)""",  # define('NAME', 'VALUE')
        rf"""\{{{_NAME},[ \t]*(?:<<)?(?:{_QUOTED})""",  # Erlang's terms
        rf"<(?:\w{{1,40}}:)?{_NAME}(?: [^<>]{{0,200}})?>{_XML_TEXT}</",
        rf"""\b(?:name|key)=["']{_NAME}["'][^<>]{{0,200}}?\bvalue=(?:{_QUOTED})""",
        rf"""\b(?:name|key)=["']{_NAME}["'][^<>/]{{0,200}}>{_XML_TEXT}</""",
        rf"<name>{_NAME}</name>\s*<value>{_XML_TEXT}</",
        rf"""\bname["']?:[ \t]*["']?{_NAME}["']?,?\s*["']?value["']?:[ \t]*{_VALUE}""",
    )
)

_IN_URL = "a password in a URL"
_ON_COMMAND_LINE = "a password on a command line"
_IN_SETTING = "a password in a setting"
_TAKE_IT_AFTER_P = r"sshpass|mongo\w{0,10}|(?:docker|podman|helm registry|oc|az) login|cqlsh"
_USER = r"[\w.@+-]{1,80}"
# A place that holds a credential, whatever the names. Text that lacks the first item cannot match the pattern.
_PLACES = tuple(
    (part, re.compile(pattern, re.MULTILINE), hint, what)
    for part, pattern, hint, what in (
        ("@", r"://[^\s/:@\"']{0,200}:(?P<single>[^\s/@\"']{1,300})@", Hint.PASSWORD, _IN_URL),
        ("@", rf"(?<![\w.@+-]){_USER}:(?P<single>[^\s@\"']{{1,300}})@(?:tcp|unix)\(", Hint.PASSWORD, _IN_URL),
        ("oracle:", r"oracle:\w{1,10}:\w{1,80}/(?P<single>[^\s@]{1,300})@", Hint.PASSWORD, _IN_URL),
        ("webhooks/", r"discord(?:app)?\.com/api/webhooks/\d+/(?P<single>[\w-]+)", Hint.WEAK, "a token in a URL"),
        ("/bot", r"telegram\.org/bot(?P<single>\d+:[\w-]+)", Hint.WEAK, "a token in a URL"),
        (".info", rf"\buser\.info *[=:] *{_USER}:(?P<bare>\S+)", Hint.PASSWORD, _IN_SETTING),  # Kafka
        ("bearer ", r"(?i:\bbearer) +(?P<single>[\w.~+/=-]{8,})(?![\w({\[])", Hint.LIKELY, "a bearer token"),
        (
            "authorization",
            r"(?i:authorization)\W{1,6}[A-Za-z-]{3,20} +(?P<single>[\w.~+/=:-]{8,})(?![\w({\[])",
            Hint.LIKELY,
            "an Authorization header",
        ),
        (" -p", rf"\b(?:mysql|mariadb)\w{{0,10}}\b{_MORE_WORDS}-p{_ARGUMENT}", Hint.PASSWORD, _ON_COMMAND_LINE),
        (
            " -p",
            rf"\b(?:{_TAKE_IT_AFTER_P})\b{_MORE_WORDS}-p +{_ARGUMENT}",
            Hint.PASSWORD,
            _ON_COMMAND_LINE,
        ),
        (" -p", rf"\b(?:sqlcmd|mosquitto_\w+)\b{_MORE_WORDS}-P +{_ARGUMENT}", Hint.PASSWORD, _ON_COMMAND_LINE),
        (" -a", rf"\b(?:redis|valkey)-cli\b{_MORE_WORDS}-a +{_ARGUMENT}", Hint.PASSWORD, _ON_COMMAND_LINE),
        (" -w", rf"\bldap\w{{1,10}}\b{_MORE_WORDS}-w +{_ARGUMENT}", Hint.PASSWORD, _ON_COMMAND_LINE),
        (
            "curl",
            rf"""\bcurl\b{_MORE_WORDS}(?:-[a-zA-Z]{{0,6}}u|--user)[ =]*["']?{_USER}:(?P<bare>[^\s"']+)""",
            Hint.PASSWORD,
            _ON_COMMAND_LINE,
        ),
        ("'", r"(?i:\b(?:password|identified(?: with \w+)? by)) +'(?P<single>[^'\n]+)'", Hint.PASSWORD, _IN_SETTING),
        ("login", r"\blogin +\S{1,200}\s+password +(?P<bare>\S+)", Hint.PASSWORD, _IN_SETTING),  # .netrc
        (":", r"^[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[\w-]+:(?P<single>\S+)$", Hint.PASSWORD, _IN_SETTING),  # .pgpass
        ("user ", r"^[ \t]*user \S+ on [^\n>]{0,200}>(?P<single>\S+)", Hint.PASSWORD, _IN_SETTING),  # Redis
        ("auth-pass", r"\bauth-pass +\S+ +(?P<bare>\S+)", Hint.PASSWORD, _IN_SETTING),  # Redis Sentinel
        ("insecure-", r"\binsecure-password +(?P<bare>\S+)", Hint.PASSWORD, _IN_SETTING),  # HAProxy
        ("stats auth", rf"\bstats auth +{_USER}:(?P<bare>\S+)", Hint.PASSWORD, _IN_SETTING),  # HAProxy
    )
)
_EXAMPLE_PASSWORDS = ("password", "pass", "passwd", "pwd", "pw")

_COMMENT = re.compile(
    r"^[ \t]*(?:#|//(?![\w.-]+[:/])|;|--[ \t]|\*[ \t]).*|[ \t](?:#|//)[ \t].*"
    r"|<!--(?s:.{0,2000}?)-->|^[ \t]*/\*(?s:.{0,2000}?)\*/",
    re.MULTILINE,
)
# In a program, a value without quotes is an expression.
_CODE_FILE = re.compile(r"\.(py|[cm]?js|ts|lua|go|rb|php|java|groovy|tf|pl|rego|jsonnet|libsonnet)$")
_CODE = re.compile(
    r"^[ \t]*(import [\w{(\"]|from [\w.]+ import |def \w+\(|(async )?function\b"
    r"|(const|let) \w+ = |local \w+ = |<\?php)",
    re.MULTILINE,
)
_EXPRESSION = re.compile(
    r"[A-Za-z_][\w.:]*(\((\)|$|[a-z_.]+[,)]|[${\[])|\[($|[\w.]+\]))"  # a call, or a subscript
    r"|[*&][a-z_-]+$|![a-z]+$"  # YAML's aliases, anchors and tags
    r"|[(\[{].*"
)
_END_OF_BARE_VALUE = re.compile(r"[;&,](?=[\w. -]{1,40}=|$)|[;,)}\]]+:?$|</|/>$")
_MORE_PROSE = re.compile(r"[ \t]+[A-Za-z%$(\[<{]")


def settings_in(text: str, file_name: str = "") -> Iterator[Setting]:
    """Yield each value that has a telling name or place. Comments do not count."""
    text = _COMMENT.sub("", text.replace("\r\n", "\n"))
    if TELLING_PART.search(text):
        is_code = bool(_CODE_FILE.search(file_name) or _CODE.search(text))
        for pattern in _NAMED:
            for found in pattern.finditer(text):
                hint = hint_of(found["name"])
                if hint and found["name"] != "PWD" and (value := _value_of(found, is_code)):
                    yield Setting(hint, value)
    lower_case = text.lower()
    for part, pattern, hint, what in _PLACES:
        if part in lower_case:
            for found in pattern.finditer(text):
                value = _value_of(found, is_code=False)
                if value and value not in _EXAMPLE_PASSWORDS:
                    yield Setting(hint, value, what)


def _value_of(found: re.Match[str], is_code: bool) -> str | None:
    """Return the literal value in a match, or None if it has code or prose in that place."""
    groups = found.groupdict()
    if quoted := groups.get("double") or groups.get("single"):
        is_between_two_strings = quoted != quoted.strip() or quoted.startswith((",", ")", "+"))
        return None if is_between_two_strings else quoted
    bare = groups.get("bare")
    if not bare or _EXPRESSION.match(bare):
        return None
    value = _END_OF_BARE_VALUE.split(bare, maxsplit=1)[0]
    if is_code and is_name(re.split(r"[^\w.]", value.lstrip("$@"))[0] or "a"):
        return None
    if is_name(value):
        is_attribute = "." in value and any(map(is_telling_word, words_of(value)))
        is_in_a_sentence = ":" in found[0] and _MORE_PROSE.match(found.string, found.end("bare"))
        is_a_title = found[0] == found.string and re.fullmatch(r"[A-Za-z]+ [a-z]+", found[0]) is not None
        if is_attribute or is_in_a_sentence or (is_a_title and is_telling_word(groups.get("name", "").lower())):
            return None
    return value
