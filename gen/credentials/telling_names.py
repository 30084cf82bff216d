"""Says what the name of a setting tells about its value."""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    """How strongly a name says that its value is a credential."""

    NONE = 0
    WEAK = 1  # as `LICENSE_KEY`: only if the value looks random
    LIKELY = 2  # as `secret`: unless the value looks like the name of something
    SURE = 3  # as `clientSecret`: whatever the literal value is
    PASSWORD = 4  # the same, and the value may even be a number or several words


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Any name that tells something has one of these. Looking for them first spares most text all other work.
TELLING_PART = re.compile(r"pass|pw|psk|secret|token|key|cred|auth|salt|pepper|sig|bearer|cookie|pat\b|encrypt", re.I)

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# The words that people run together with the one before, as in `PGPASSWORD` and `requirepass`.
_RUN_TOGETHER = re.compile(
    r"(.+)(password|passwd|passphrase|secret|token|pwd)"
    r"|(?!(?:by|com|encom|sur|over|under|tres|multi|high|low|band)pass)(.+)(pass)"
    r"|(db|admin|root|user|bind)(pw)"
    r"|(api|app|access|secret|private|auth|master|license|account|signing|encryption|shared)(key|auth)"
)

_PASSWORDS = _words("password passwd passphrase passcode pass pwd pw psk")
_PLURALS = _words("passwords secrets tokens keys")
_HINTS = {
    **dict.fromkeys(_PASSWORDS, Hint.PASSWORD),
    **dict.fromkeys(_words("secret token credential credentials creds bearer"), Hint.LIKELY),
    **dict.fromkeys(_words("key auth authorization salt pepper sig pat cookie encrypt"), Hint.WEAK),
    **dict.fromkeys(_PLURALS, Hint.WEAK),
}

# What the word before a telling one makes of it.
_QUALIFIERS: dict[str, tuple[tuple[frozenset[str], Hint], ...]] = {
    "secret": (
        (_words("tls ssl cert certs certificate ca pull existing external sealed"), Hint.NONE),
        (
            _words("client jwt session signing shared app api cookie hmac consumer encryption csrf radius"),
            Hint.SURE,
        ),
    ),
    "token": (
        (_words("page next continuation sync pad eos bos cancellation idempotency site"), Hint.NONE),
        (_words("api access auth bearer refresh bot admin root session private personal registration"), Hint.SURE),
    ),
    "key": (
        (
            _words(
                "public pub publishable site cache host gpg idempotency partition shard sort primary foreign "
                "topology label object row dedup group correlation lock instrumentation project flag authorized"
            ),
            Hint.NONE,
        ),
        (_words("api access secret private master shared signing encryption auth"), Hint.LIKELY),
    ),
    "auth": ((_words("master"), Hint.PASSWORD),),
    "pass": ((_words("proxy fastcgi uwsgi grpc scgi memcached first second single multi by"), Hint.NONE),),
    "pwd": ((_words("old"), Hint.NONE),),
}

# After a telling word, these make it a setting about the credential: `PASSWORD_FILE`, `tokenUrl`.
_ABOUT = _words(
    "file files filename path paths dir directory location mount volume name names namespace ref refs reference from "
    "source selector url uri endpoint host server address addr port id ids uid arn alias version type kind format "
    "mode method mechanism scheme algorithm algo alg hasher encoding encoder encryption cipher policy provider "
    "backend engine store manager class plugin command cmd script helper env var variable field attribute attr param "
    "parameter property header claim prefix suffix pattern regex regexp template label annotation length len size min "
    "max count limit ttl timeout expiry expiration expires lifetime lifespan duration interval period age validity "
    "rotation seconds minutes hours days enabled enable disabled required auth authentication reset change hint "
    "prompt placeholder message text title description help error issuer audience scope scopes user username email "
    "stdin strength complexity history rule rules table column query sql role region fingerprint thumbprint domain "
    "generator"
)
# The same, wherever they stand: `checksum/secret`, `hashed_password`.
_DERIVED = _words("checksum hash hashed digest sha md encrypted sealed bcrypt forgot")
# A name that starts with one of these mostly has a choice as its value: `update_password: on_create`.
_VERBS = _words("update use enable allow ask prompt generate reset show hide")
# After a telling word, these change nothing: `DB_PASSWORD_PROD`, `client-key-data`.
_NEUTRAL = _words(
    "prod production live staging stage dev development test qa old new current previous primary secondary replica "
    "backup admin root ro rw readonly value data string plain plaintext raw base b v txt hex"
)


@lru_cache(maxsize=1 << 14)
def hint_of(name: str) -> Hint:
    """Return what a name tells. Its last telling word decides, with the words around that."""
    if not TELLING_PART.search(name):
        return Hint.NONE
    if is_derived(re.sub(r"[^/]*\.(?=[^./]*[A-Za-z]{4})", "", name)):  # the sections of a dotted name do not count
        return Hint.NONE
    words = words_of(name.rpartition("/")[2])
    telling = [index for index, word in enumerate(words) if word in _HINTS]
    if not telling:
        return Hint.NONE
    last = telling[-1]
    hint = _qualified(words[last], words[last - 1] if last else "")
    if name.isupper() and words[last] == "key" and hint is Hint.LIKELY:
        hint = Hint.SURE  # `secretKey` is mostly a key in a Secret, and `SECRET_KEY` never is
    if "public" in words[:last] and hint is not Hint.PASSWORD:
        return Hint.NONE
    if words[last:] == ("secret", "id"):  # Vault's is a credential, and that of AWS is a name
        return Hint.WEAK
    if words[0] in _VERBS:
        hint = min(hint, Hint.LIKELY)
    after = {word for word in words[last + 1 :] if word not in _NEUTRAL and not word.isdigit()}
    if after & _ABOUT:
        return Hint.NONE
    if after:
        return min(hint, Hint.LIKELY) if hint > Hint.WEAK else Hint.NONE
    return hint


@lru_cache(maxsize=4096)
def is_derived(name: str) -> bool:
    """Say whether a name is that of a checksum or of ciphertext."""
    return not _DERIVED.isdisjoint(words_of(name))


@lru_cache(maxsize=4096)
def is_plural(name: str) -> bool:
    """Say whether a name is that of several credentials, whose own names need not tell anything."""
    return hint_of(name) > Hint.NONE and words_of(name)[-1] in _PLURALS


def is_telling_word(word: str) -> bool:
    return word in _HINTS


@lru_cache(maxsize=1 << 14)
def words_of(name: str) -> tuple[str, ...]:
    """Split a name in any of the usual styles into lower-case words."""
    words: list[str] = []
    for word in map(str.lower, WORD.findall(name)):
        parts = _RUN_TOGETHER.fullmatch(word)
        words += filter(None, parts.groups()) if parts else [word]
    return tuple(words)


def _qualified(word: str, before: str) -> Hint:
    if word in ("key", "keys", "cookie") and not before:
        return Hint.NONE
    for qualifiers, hint in _QUALIFIERS.get("key" if word == "keys" else word, ()):
        if before in qualifiers:
            return hint
    return _HINTS[word]
