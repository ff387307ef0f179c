"""The keys that sign journals and decisions. They are kept outside the database."""

import hashlib
import secrets
from pathlib import Path

from sayso import settings
from sayso.core.errors import IntegrityError, SaysoError
from sayso.system.files import expand_home, write_atomically

_KEY_BYTES = 32


class Key:
    def __init__(self, secret: bytes) -> None:
        self._keyed = hashlib.blake2b(key=secret, digest_size=16)
        self.id = self.sign(b"key id", b"").hex()[:8]

    def sign(self, purpose: bytes, content: bytes) -> bytes:
        """A keyed digest. One made for one purpose is not valid for another."""
        digest = self._keyed.copy()
        digest.update(purpose + b"\0")
        digest.update(content)
        return digest.digest()


class Keyring:
    """A file of keys in hex, one a line. The first signs; the others still verify."""

    def __init__(self, home: Path, *, new_store: bool) -> None:
        named = settings.setting("key_file")
        self.path = expand_home(named) if named else home / "signing.key"
        if new_store and not named and not self.path.exists():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self.path, f"{secrets.token_hex(_KEY_BYTES)}\n".encode(), mode=0o600)
        keys = self._read()
        self.current = keys[0]
        self._by_id = {key.id: key for key in keys}

    def __getitem__(self, key_id: str) -> Key:
        if key_id not in self._by_id:
            self._by_id |= {key.id: key for key in self._read()}
        if key_id not in self._by_id:
            raise IntegrityError(f"{self.path} lacks signing key {key_id}; restore the file from a backup")
        return self._by_id[key_id]

    def _read(self) -> list[Key]:
        try:
            found = [bytes.fromhex(line) for line in self.path.read_text("utf-8-sig").split()]
        except OSError as error:
            remedy = "restore it, or name a copy in SAYSO_KEY_FILE; a new key would not open this store"
            raise SaysoError(
                f"{self.path}: the signing key cannot be read ({error.strerror}); {remedy}"
            ) from error
        except ValueError:
            found = []
        if not found or any(len(secret) != _KEY_BYTES for secret in found):
            raise SaysoError(f"{self.path}: each line must be a key of 64 hex digits; restore the file")
        return [Key(secret) for secret in found]
