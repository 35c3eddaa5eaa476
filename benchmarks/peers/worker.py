"""A peer's process: a job on each line of its input, and the outcome on a line of its output.

python worker.py PEER URL
"""

import json
import sys
import traceback
from typing import Any

import document_peers
import tool_peers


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
    name, url = sys.argv[1:]
    sys.addaudithook(refuse_other_hosts)
    outcomes, sys.stdout = sys.stdout, sys.stderr
    do = (document_peers.PEERS | tool_peers.PEERS)[name](url)
    print(json.dumps({"ready": True}), file=outcomes, flush=True)
    for line in sys.stdin:
        try:
            outcome = do(**json.loads(line))
        except Exception as error:
            traceback.print_exc()
            outcome = {"answer": None, "error": f"{type(error).__name__}: {error}"[:200]}
        print(json.dumps(outcome), file=outcomes, flush=True)


if __name__ == "__main__":
    main()
