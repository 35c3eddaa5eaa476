"""Whose program is at the other end of a connection on the loopback address. Only Linux tells."""

import os
from pathlib import Path

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_ROOT, _CLOSED = "0", "0"


def is_another_account(caller_port: int, server_port: int) -> bool:
    """Root doesn't count, since it can read the files anyway. A socket that is closed names no owner."""
    rows = (
        line.split() for table in _TABLES if table.exists() for line in table.read_text().splitlines()[1:]
    )
    ports = (f"{caller_port:04X}", f"{server_port:04X}")
    sockets = [(row[7], row[9]) for row in rows if (row[1][-4:], row[2][-4:]) == ports]
    owners = {owner for owner, inode in sockets if inode != _CLOSED}
    return bool(sockets) and not (owners and owners <= {_ROOT, str(os.geteuid())})
