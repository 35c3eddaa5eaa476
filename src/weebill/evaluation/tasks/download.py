"""Fetches a benchmark's file into the cache."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import httpx
from tqdm import tqdm

from weebill import net
from weebill.io import atomic_file
from weebill.kernel.errors import InputError, OutageError

_SILENCE, _WAITS = 30, (1,)


def download(urls: Sequence[str], target: Path, check: Callable[[Path], object]) -> None:
    """`target` appears only when it is whole and passes `check`, so that a sign-in page is never kept."""

    def save(response: httpx.Response, chunks: Iterator[bytes]) -> None:
        net.check_status(response)
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(target) as draft:
            size = int(response.headers.get("Content-Length", 0))
            with tqdm.wrapattr(draft, "write", size, desc=target.name, leave=False, disable=None) as shown:
                for chunk in chunks:
                    shown.write(chunk)
            draft.flush()
            check(Path(draft.name))

    failures, headers = [], {"User-Agent": "weebill"}
    with closing(net.Client(_SILENCE, downloads=True, headers=headers, follow_redirects=True)) as client:
        for url in urls:
            try:
                return client.fetch(url, save, _WAITS)
            except (net.HttpError, InputError) as error:
                failures.append(f"{url} {'sent no data set.' if isinstance(error, InputError) else error}")
            except OSError as error:
                raise OutageError(f"Can't save {target}: {error.strerror}.") from error
    raise OutageError(f"{' '.join(failures)} Try again, or get the file another way and pass --data PATH.")
