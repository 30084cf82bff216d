"""Finds credentials that people left outside Secrets.

Kingfisher knows the shapes of tokens. A password has no shape, so our own rules look for a literal value under a
telling name.
"""

from gen.credentials.scanning import Credential, credentials_in_text, describe, find_credentials

__all__ = ["Credential", "credentials_in_text", "describe", "find_credentials"]
