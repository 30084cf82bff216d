"""Tells a credential's value from what stands in its place: a reference, a name, a placeholder or ciphertext."""

import base64
import re

from gen.credentials.telling_names import WORD, Hint, is_telling_word, words_of


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE | re.DOTALL)


_SWITCH = _any_of(
    r"[01~-]?|-1|true|false|yes|no|on|off|null|none|nil|undefined|empty|unset|enabled?|disabled?|required|optional",
    r"auto|always|never|default|include|omit|same-origin|prompt|ask|str|string|text|bool",
    r"md5|scram-sha-\d+|bcrypt|scrypt|argon2\w*|pbkdf2\w{0,8}|[hrep]s(256|384|512)|sha-?\d+",
    r"passwort|kennwort|wachtwoord|contraseña|senha|mot de passe|hasło|пароль|密码|パスワード",
)
_PLACEHOLDER = _any_of(
    r"[*x.#_?•-]+|.*(xxxxx|\*\*\*|\.\.\.).*|<.*>|\[.*\]|\(.*\)|[|>][+-]?",
    r"(please[ _-]?)?(change|replace|set|fill|insert)[ _-]?(me|it|this|in|with)([ _-].*)?",
    r"(your|enter|insert|put)[ _-].*|.*[_-]here|todo|tbd|fixme|n/a|not[ _-]?(set|used|needed)|unused",
    r".*(placeholder|redacted).*|example|dummy|sample|hidden|masked",
)
# Some program puts the value in its place.
_SUBSTITUTION = _any_of(
    r".*(\$\{|\$\(|\{\{|\{%|<%|#\{|%\{|%\(\w+\)|\$__\w+\{).*",
    r"`.*|@?\{[^{}]*\}|%[svq]|%+[\w.:()]+%+|@[\w.]+@|__\w+__|\$[0-9@*]|\(\(.*|![a-z_]+ .*",
)
_VARIABLE = re.compile(r"\\*\$+([A-Za-z_]\w*(?:[.:/-][A-Za-z_]\w*)*)")
_ADDRESS = _any_of(
    r"[a-z][a-z0-9+.-]*://.*|@Microsoft\.KeyVault.*|os\.environ/.*|projects/[^/]+/secrets/.*",
    r"(file|env|vault|secret|secrets|secretref|ssm|arn|kms|gcpsm|awssm|secretsmanager|keyvault|classpath|k8s):.*",
)
_FILE_NAME = _any_of(
    r"[\w./-]*\.(key|pem|crt|json|ya?ml|txt|jks|p12|pfx|conf|cfg|ini|env|properties|keytab|pub)",
    r"[\w.-]+/[\w./-]+\.[a-z]{2,8}",
)
_CIPHERTEXT = re.compile(
    r"ENC[\[(]|\{(cipher|enc|vault|aes|bcrypt|S?SHA\d*|CRYPT|MD5|PBKDF2\w*)\}|\$ANSIBLE_VAULT|\{AQAAAB|AQICAH"
    r"|-----BEGIN (PGP MESSAGE|AGE ENCRYPTED|CERTIFICATE|[A-Z ]*PUBLIC KEY)|A[gQ][A-D][\w+/]{300}|(ssh|ecdsa)-\S+ AAAA"
    r"|age1[a-z0-9]{58}|pk_(live|test)_|encrypted:"
    # The hash of a password is as good as ciphertext.
    r"|\$(2[abxy]|[1567y]|apr1|argon2\w*|scrypt|pbkdf2[\w-]*)\$|SCRAM-SHA-\d+\$|md5[0-9a-f]{32}$|(sha\d+|pbkdf2\w*)[:$]"
)
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{6}|[a-z]{19}", re.IGNORECASE)
_GENERATED_SUFFIX = re.compile(r"-[24-9bcdfghkmt]{10}$|(?<=[a-z]-)(?P<word>[a-z]+)-[a-z0-9]{5,10}$")
_PROSE = re.compile(r"\b(is|are|be|not|must|should|will|this|if|has|was|please|used?|from|for)\b", re.IGNORECASE)
_QUANTITY = re.compile(r"-?[0-9.]+(ms|[smhd]|[kmg]i?b?)?|(\d+[smh])+|\d{4}-\d\d-\d\d[\dTZ:.+-]*", re.IGNORECASE)
_SHORTEST = 6
_SHORTEST_RANDOM = 12


def is_credential(hint: Hint, value: str) -> bool:
    """Say whether a value is a credential, given what its name tells."""
    value = value.strip()
    if hint is Hint.NONE or "\n" in value or not is_literal(value) or _is_name_of_a_credential(hint, value):
        return False
    if " " in value:
        return _is_passphrase(value) and (hint is Hint.PASSWORD or (hint >= Hint.LIKELY and _is_four_words(value)))
    if _QUANTITY.fullmatch(value):
        return value.isdigit() and len(value) >= (4 if hint is Hint.PASSWORD else _SHORTEST_RANDOM)
    if hint is Hint.WEAK:
        return len(value) >= _SHORTEST_RANDOM and not all(map(is_name, re.findall(r"[^*,=]+", value)))
    if hint is Hint.LIKELY:
        return len(value) >= _SHORTEST and not is_name(value)
    return True


def _is_passphrase(value: str) -> bool:
    """Say whether several words are a password, and not a sentence about one."""
    words = re.findall(r"\w+", value)
    if not all(map(is_name, words)):
        return True
    return len(words) > 2 and not _PROSE.search(value) and not any(is_telling_word(word.lower()) for word in words)


def _is_four_words(value: str) -> bool:
    return bool(re.fullmatch(r"[a-z]+( [a-z]+){3,}", value))


def looks_like_a_password(value: str) -> bool:
    """Say whether a text has letters with digits or punctuation, as no word, number, path or address has."""
    has_mixed_characters = re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z0-9])[^\s$/=-][^\s]{7,}", value)
    is_address = re.search(r"@.*\.|\.[a-z]{2,}", value)
    if not has_mixed_characters or is_address:
        return False
    return is_literal(value) and not is_name(value) and bool(re.search(r"[A-Z].*[0-9]|[0-9].*[A-Z]|[!#%^*+]", value))


def is_literal(value: str) -> bool:
    """Say whether a text stands for itself, and is neither ciphertext nor a reference or a placeholder."""
    if is_ciphertext(value):
        return False
    if any(pattern.fullmatch(value) for pattern in (_SWITCH, _PLACEHOLDER, _SUBSTITUTION, _ADDRESS, _FILE_NAME)):
        return False
    if variable := _VARIABLE.fullmatch(value):
        return not (variable[1].isupper() or is_name(variable[1]))
    is_path = value.startswith(("/", "./", "../", "~/", "$HOME/"))
    return not (is_path and (is_name(value) or re.fullmatch(r"[a-z0-9/._~-]+", value)))


def is_ciphertext(value: str) -> bool:
    """Say whether a text starts as ciphertext, a password's hash or a public key does."""
    return bool(_CIPHERTEXT.match(value))


def is_name(value: str) -> bool:
    """Say whether a text is made of words, as the name of a Secret, a key, a file or a variable is."""
    value = _GENERATED_SUFFIX.sub(r"\g<word>", value)
    if not re.fullmatch(r"[\w./:#,~-]+", value):
        return False
    parts = [WORD.findall(part) for part in re.split(r"[\W_]+", value) if part]
    if len(parts) == 1 and any(word.isdigit() for word in parts[0]):
        return value.lower() in ("oauth2", "s3", "k8s", "x509")
    return all(map(_is_one_part_of_a_name, parts))


def _is_one_part_of_a_name(words: list[str]) -> bool:
    """Say whether these runs of letters and digits read as `dbPassword`, `oauth2` and `k8s` do."""
    numbers = [word for word in words if word.isdigit()]
    letters = [word for word in words if not word.isdigit()]
    if len(numbers) > 1 or any(_UNSPEAKABLE.search(word) for word in letters):
        return False
    if numbers and letters:
        is_one_case = "".join(letters).islower() or "".join(letters).isupper()
        is_in_the_middle = not words[0].isdigit() and not words[-1].isdigit()
        return is_one_case and len(numbers[0]) <= 3 and not (is_in_the_middle and len("".join(words)) > 4)
    return len(letters) < 2 or sum(map(len, letters)) >= 3.5 * len(letters)


def _is_name_of_a_credential(hint: Hint, value: str) -> bool:
    """Say whether a text names the variable or the key that holds a credential: `DB_PASSWORD`, `client-secret`."""
    words = words_of(value)
    if not is_name(value) or not any(map(is_telling_word, words)):
        return False
    if value.isupper() or value.istitle():
        return True
    is_run_together = len(words) > 1 and value.isalpha() and value.islower()
    # People choose passwords such as `accounts-pwd` and `topsecret`.
    return hint is not Hint.PASSWORD and not is_run_together and len(words) <= 2


def decode_base64(text: str) -> str:
    """Return the text that this is the base64 of. Empty if it is none, or if the bytes are no text."""
    try:
        return base64.b64decode(text + "==").decode()
    except ValueError:
        return ""
