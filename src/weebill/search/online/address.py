"""A service's URL, apart from whatever in it may be secret."""

from dataclasses import dataclass, field

import httpx

from weebill.kernel.errors import InputError


@dataclass(frozen=True)
class ServiceAddress:
    url: httpx.URL
    """Without a user, password, query or fragment, so it can be shown and stored."""
    login: tuple[str, str] | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return str(self.url).rstrip("/")


def read_address(text: object, expected: str) -> ServiceAddress:
    """`expected` opens the error message."""
    if isinstance(text, str) and is_web_address(text.strip()) and not _hides_a_password(text):
        url = httpx.URL(text.strip())
        login = (url.username, url.password) if url.userinfo else None
        return ServiceAddress(url.copy_with(userinfo=b"", query=None, fragment=None), login)
    # What is neither a word nor a host's name may hold a password or be a key.
    is_harmless = not isinstance(text, str) or (len(text) <= 20 and not set(text) & set("@?"))
    given = f", not {text!r}" if is_harmless else ""
    raise InputError(f"{expected} that starts with http:// or https://{given}.")


def _hides_a_password(text: str) -> bool:
    """One with a slash in it ends the host early, so that the rest would be kept as the path."""
    return "@" in text.partition("://")[2].partition("/")[2]


def is_web_address(text: str) -> bool:
    try:
        url = httpx.URL(text)
        host = url.raw_host.decode().encode("idna")  # as the resolver will, which refuses an empty label
        return url.scheme in ("http", "https") and bool(host) and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        return False
