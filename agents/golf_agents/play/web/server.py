"""Listening on this machine alone, until Ctrl-C."""

import errno
import mimetypes
import socket

import uvicorn
from starlette.types import ASGIApp

HOST = "127.0.0.1"
USUAL_PORT = 8052


def listen(port: int | None) -> socket.socket:
    """With no port named, the usual one, or any that is free if that is taken."""
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else "it is not open to you"
        raise ValueError(
            f"cannot listen on port {port}: {cause}. Name another with --port, or leave that out"
        ) from None


def address_of(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def serve(app: ASGIApp, listener: socket.socket) -> None:
    mimetypes.add_type("text/javascript", ".js")  # Windows may call it text, which no browser runs
    config = uvicorn.Config(
        app, log_level="error", lifespan="off", ws="none", proxy_headers=False, server_header=False
    )
    uvicorn.Server(config).run([listener])
