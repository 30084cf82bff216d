"""Finds the settings in text of unknown syntax: INI, properties, XML, shell, code and command lines.

Nothing is parsed. Each pattern matches one way in which a name comes with a value. The repeats that can start anywhere
are bounded, so that the time grows linearly with the text.
"""

import re
from collections.abc import Iterator

from gen.credentials.places import settings_in_places
from gen.credentials.setting_values import ARGUMENT, QUOTED, VALUE, Setting, value_of
from gen.credentials.telling_names import TELLING_PART, hint_of

IN_A_SETTING = "a setting with the name of a credential"

_NAME = r"(?<![\w.-])(?P<name>[\w.-]{1,120}+)"
_XML_TEXT = r"\s*+(?:<!\[CDATA\[)?(?P<text>[^<\n]{1,2000}?)(?:\]\]>)?\s{0,200}+"
_SYNTAXES = (
    # NAME = VALUE, "NAME": "VALUE". The value is only looked at, since a connection string has the next setting in it.
    rf"""{_NAME}\\?["']?\]?[ \t]*(?::=|=>|=(?![=~])|(?<![ \t]):(?=["'\\])|:(?=[ \t]))[ \t]*(?={VALUE})""",
    # NAME:VALUE, but not as a part of an ARN
    rf"(?:^|[ \t{{]){_NAME}:(?![:/?+=-]){VALUE}",
    # NAME={VALUE}, NAME = `VALUE`
    rf"{_NAME}[ \t]*=[ \t]*[{{`](?P<text>(?=\w{{0,200}}[0-9!#;@^*+])[^\s{{}}`$]{{6,200}})[}}`]",
    # NAME: str = "VALUE"
    rf"{_NAME}: \w{{1,20}} = (?:{QUOTED})",
    # env.NAME || "VALUE"
    rf"""{_NAME}["']?[)\]]?[ \t]*(?:\|\||\?\?|\?:|\bor)[ \t]*(?:{QUOTED})""",
    # ${NAME:-VALUE}
    r"\$\{(?P<name>\w{1,120}):?[-=](?P<text>[^}\n]{1,200})\}",
    # --NAME VALUE
    rf"(?<![\w-])(?P<name>--?[A-Za-z][\w.-]{{0,80}}+)[ \t]+(?:\\\n[ \t]*)?{ARGUMENT}",
    # NAME VALUE, on a line of their own
    rf"^[ \t]*{_NAME}[ \t]+(?![=:]){VALUE}(?<!,);?[ \t]*$",
    # set NAME VALUE, proxy_set_header NAME VALUE
    rf"(?i:\b(?:set|env|setenv|\w{{1,20}}_param|\w{{0,20}}header))[ \t]+\$?{_NAME}[ \t]+(?![=:]){VALUE}",
    # define("NAME", "VALUE")
    rf"""\([ \t]*["']{_NAME}["'][ \t]*,[ \t]*(?:{QUOTED})[ \t]*\)""",
    # {NAME, <<"VALUE">>}
    rf"""\{{{_NAME},[ \t]*(?:<<)?(?:{QUOTED})""",
    # <NAME>VALUE</NAME>
    rf"<(?:\w{{1,40}}:)?{_NAME}(?: [^<>]{{0,200}})?>{_XML_TEXT}</",
    # <property name="NAME" value="VALUE"/>
    rf"""\b(?:name|key)=["']{_NAME}["'][^<>]{{0,200}}?\bvalue=(?:{QUOTED})""",
    # <entry key="NAME">VALUE</entry>
    rf"""\b(?:name|key)=["']{_NAME}["'][^<>/]{{0,200}}>{_XML_TEXT}</""",
    # <name>NAME</name><value>VALUE</value>
    rf"<name>{_NAME}</name>\s*<value>{_XML_TEXT}</",
    # name: NAME, value: VALUE
    rf"""\bname["']?:[ \t]*["']?{_NAME}["']?,?\s*["']?value["']?:[ \t]*{VALUE}""",
)

_COMMENT = re.compile(
    r"^[ \t]*(?:#|//(?![\w.-]+[:/])|;|--[ \t]|\*[ \t]).*"  # a whole line, but not `//HOST/:_authToken` of .npmrc
    r"|[ \t](?:#|//)[ \t].*"
    r"|<!--(?s:.{0,2000}?)-->|^[ \t]*/\*(?s:.{0,2000}?)\*/",
    re.MULTILINE,
)
# In a program, a value without quotes is an expression.
_CODE_FILE = re.compile(r"\.(py|[cm]?js|ts|lua|go|rb|php|java|groovy|tf|pl|rego|\w+sonnet|exs?|ps1|cs|kt|rs|scala)$")
_CODE = re.compile(
    r"^[ \t]*(import [\w{(\"]|from [\w.]+ import |def \w+\(|(async )?function\b|(const|let|local) \w+ = |<\?php)",
    re.MULTILINE,
)


def settings_in(text: str, file_name: str = "") -> Iterator[Setting]:
    """Yield each value that has a telling name or place. Comments do not count."""
    text = _COMMENT.sub("", text.replace("\r\n", "\n"))
    if TELLING_PART.search(text):
        is_code = bool(_CODE_FILE.search(file_name) or _CODE.search(text))
        for syntax in _SYNTAXES:
            for found in re.finditer(syntax, text, re.MULTILINE):
                hint = hint_of(found["name"])
                is_directory = found[0].startswith("PWD=") and ";" not in text  # and not a part of a connection string
                if hint and not is_directory and (value := value_of(found, is_code=is_code)):
                    yield Setting(hint, value, IN_A_SETTING)
    yield from settings_in_places(text)
