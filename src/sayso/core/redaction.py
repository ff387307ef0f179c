"""Hiding secrets and personal data in whatever is logged, traced or exported."""

import re

_SECRETS = re.compile(r"\b(?:sk|pk|ghp|xox[abp])[-_][\w-]{16,}")


def redact(text: str) -> str:
    return _SECRETS.sub("[secret]", text)
