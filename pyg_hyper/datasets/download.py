"""Fetches a pinned file, whole and verified, or not at all."""

import hashlib
import http.client
import os
import urllib.error
import urllib.request
import uuid
from pathlib import Path
from typing import NamedTuple

#: Seconds to wait for a server to answer.
TIMEOUT = 30.0
#: No file in the catalogue is a tenth as large.
MAX_BYTES = 2**29


class DownloadError(OSError):
    """A file of a data set cannot be had, or is not the file it should be."""


class RemoteFile(NamedTuple):
    """A URL, and its content's ``sha256:...`` or git blob id ``git:...``."""

    url: str
    digest: str

    @property
    def name(self) -> str:
        """The file's name."""
        return self.url.rpartition("/")[2]

    def matches(self, content: bytes) -> bool:
        """Whether ``content`` is this file."""
        kind, _, expected = self.digest.partition(":")
        if kind == "git":
            return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == expected
        return hashlib.sha256(content).hexdigest() == expected


def fetch(file: RemoteFile, folder: Path) -> None:
    """Put ``file`` into ``folder``, from ``PYG_HYPER_MIRROR`` if that is set."""
    url = source = file.url
    if mirror := os.environ.get("PYG_HYPER_MIRROR"):
        root = mirror if "://" in mirror else Path(mirror).expanduser().resolve().as_uri()
        source = f"{root.rstrip('/')}/{url.removeprefix('https://')}"
    try:
        with urllib.request.urlopen(source, timeout=TIMEOUT) as response:
            content = response.read(MAX_BYTES)
        problem = None if file.matches(content) else "what arrived has the wrong digest"
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError):
            error.close()
        problem = str(getattr(error, "reason", error))
    if problem is not None:
        # A mirror's URL may hold a password, so it is not repeated.
        via = " through PYG_HYPER_MIRROR" if mirror else ""
        raise DownloadError(
            f"Could not get '{file.name}'{via} ({problem}). Download {url} yourself and put it in "
            f"'{folder}'"
        )
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f".{file.name}.{uuid.uuid4().hex}.part"
    try:
        partial.write_bytes(content)
        partial.replace(folder / file.name)
    finally:
        partial.unlink(missing_ok=True)
