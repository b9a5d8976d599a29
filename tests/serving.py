"""`golf play --web` in a process of its own, for the tests of the server and of its page."""

import contextlib
import signal
import subprocess

from support import GOLF


@contextlib.contextmanager
def serving(*arguments, command=GOLF, cwd=None):
    """The process, with the `address` that it printed. It must end cleanly on Ctrl-C."""
    command = [*command, "play", "--web", "--no-browser", "--port", "0", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=cwd, **pipes) as server:
        try:
            server.address = server.stdout.readline().strip()
            assert server.address.startswith("http://127.0.0.1:"), server.stderr.read()
            yield server
            server.send_signal(signal.SIGINT)
            printed, said = server.communicate(timeout=120)
            assert (server.returncode, printed) == (0, ""), said
            assert "Traceback" not in said
        finally:
            server.kill()
