"""Listening on this machine alone, until Ctrl-C."""

import errno
import mimetypes
import os
import socket
import threading
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

HOST = "127.0.0.1"
USUAL_PORT = 8052

_SECONDS_TO_STOP = 2


def listen(port: int | None) -> socket.socket:
    """With no port named, the usual one, or any that is free if that is taken."""
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else "it is not open to you"
        raise ValueError(
            f"cannot listen on port {port}: {cause}. Name another with --port, or leave that out"
        ) from None
    # Its connections inherit this. Otherwise an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/"


class Server(uvicorn.Server):
    """`run([listener])` serves until Ctrl-C."""

    def __init__(self, app: ASGIApp) -> None:
        # Windows may call a script plain text, which no browser will run.
        mimetypes.add_type("text/javascript", ".js")
        super().__init__(
            uvicorn.Config(app, log_level="error", lifespan="off", ws="none", proxy_headers=False)
        )

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A policy cannot be interrupted in its thread, and must not keep the process alive."""
        deadline = threading.Timer(_SECONDS_TO_STOP, os._exit, [0])
        deadline.daemon = True
        deadline.start()
        super().handle_exit(sig, frame)
