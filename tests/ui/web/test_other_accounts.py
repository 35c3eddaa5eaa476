"""What only its owner can read on disk, only its owner can read through the server."""

import os
import socket
import sys

import pytest
from ui.web.served import serving

pytestmark = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root on Linux")


def status_for(account, client, headers=""):
    """A socket belongs to the account that made it."""
    os.seteuid(account)
    try:
        caller = socket.socket()
    finally:
        os.seteuid(0)
    with caller:
        caller.connect(("127.0.0.1", client.base_url.port))
        caller.sendall(f"GET /api/runs HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())
        return int(caller.recv(100).split()[1])


def test_another_account_needs_a_key(tmp_path):
    with serving(runs=tmp_path) as client:
        assert (status_for(0, client), status_for(65534, client)) == (200, 403)
        assert status_for(65534, client, "X-Forwarded-For: 127.0.0.1\r\n") == 403
    with serving(runs=tmp_path, key="k") as client:
        assert status_for(65534, client, "Authorization: Bearer k\r\n") == 200
