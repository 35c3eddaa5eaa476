"""Fetches a benchmark's file into the cache."""

import shutil
from collections.abc import Callable, Sequence
from http.client import HTTPException
from pathlib import Path
from typing import BinaryIO
from urllib.request import Request, urlopen

from tqdm import tqdm

from weebill.io import atomic_file
from weebill.kernel.errors import InputError, OutageError

_SILENCE_SECONDS = 30


def download(urls: Sequence[str], target: Path, check: Callable[[Path], object]) -> None:
    """`target` appears only when it is whole and passes `check`, so that a sign-in page is never kept."""
    failures = []
    for url in urls:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with atomic_file(target) as draft:
                _save(url, draft, target.name)
                draft.flush()
                check(Path(draft.name))
            return
        except (OSError, HTTPException, InputError) as error:
            cause = "what came is not the data set" if isinstance(error, InputError) else error
            failures.append(f"Can't download {url}: {cause}.")
    raise OutageError(f"{' '.join(failures)} Try again, or get the file another way and pass --data PATH.")


def _save(url: str, file: BinaryIO, name: str) -> None:
    request = Request(url, headers={"User-Agent": "weebill"})
    with urlopen(request, timeout=_SILENCE_SECONDS) as response:
        size = response.length
        with tqdm.wrapattr(response, "read", total=size, desc=name, leave=False, disable=None) as source:
            shutil.copyfileobj(source, file)
        if size is not None and file.tell() < size:
            raise ConnectionError(f"the connection closed after {file.tell():,} of {size:,} bytes")
