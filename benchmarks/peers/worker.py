"""A peer's process: a question on each line of its input, and the outcome on a line of its output.

python worker.py PEER STEPS URL
"""

import json
import sys
import traceback
from typing import Any

from setups import PEERS, Setting


def refuse_other_hosts(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        print(f"Refused a connection to {host}.", file=sys.stderr)
        raise PermissionError(f"The benchmark stays on loopback, and {host} is not.")


def main() -> None:
    peer, steps, url = sys.argv[1:]
    sys.addaudithook(refuse_other_hosts)
    outcomes, sys.stdout = sys.stdout, sys.stderr
    answer = PEERS[peer](Setting(url, int(steps)))
    for line in sys.stdin:
        try:
            given = answer(json.loads(line))
            outcome = {"answer": None if given is None else str(given)}
        except Exception as error:
            traceback.print_exc()
            name = type(error).__name__
            outcome = {
                "failure": "parse_error" if "Pars" in name else "exception",
                "error": f"{name}: {error}",
            }
        print(json.dumps(outcome), file=outcomes, flush=True)


if __name__ == "__main__":
    main()
