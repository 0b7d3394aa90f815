"""Bearer tokens that last ten minutes, so that an app on a learner's device need not hold the key."""

import base64
import hashlib
import hmac
import json
import time

LIFETIME_S = 600

_ROUNDS = 100_000  # a token would otherwise let its holder try guesses at a short key quickly


class Tokens:
    """JSON Web Tokens, as Azure's are. They rest on the key alone, so any service with it takes them."""

    def __init__(self, api_key: str | None) -> None:
        self._secret = (
            hashlib.pbkdf2_hmac("sha256", api_key.encode(), b"fluentia", _ROUNDS) if api_key else b""
        )

    def issue(self) -> str:
        parts = ({"alg": "HS256", "typ": "JWT"}, {"iss": "fluentia", "exp": int(time.time()) + LIFETIME_S})
        return self._signed(".".join(_encoded(json.dumps(part).encode()) for part in parts))

    def is_valid(self, token: str) -> bool:
        content = token.rpartition(".")[0]
        if not (token.isascii() and hmac.compare_digest(token, self._signed(content))):
            return False
        claims = json.loads(base64.urlsafe_b64decode(content.partition(".")[2] + "=="))
        return bool(time.time() < claims["exp"])

    def _signed(self, content: str) -> str:
        return f"{content}.{_encoded(hmac.digest(self._secret, content.encode(), 'sha256'))}"


def _encoded(content: bytes) -> str:
    return base64.urlsafe_b64encode(content).decode().rstrip("=")
