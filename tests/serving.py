"""The table's server, for its own tests and those of its page."""

import contextlib
import signal
import subprocess
import threading

from golf_agents import load_policy
from golf_agents.play import coach
from golf_agents.play.players import Players
from golf_agents.play.single import play_one
from golf_agents.play.web.app import make_app
from golf_agents.play.web.lobby import Lobby, Setup
from golf_agents.play.web.server import Server, address_of, listen
from golf_env.sizes import SIZES
from golf_env.starts import sized
from support import GOLF

SMALL = SIZES["small"]
MARKUP = '</script><img src=x onerror="document.title=1">&amp;'


def small(deal):
    return sized(deal, SMALL)


def moves_of(policy, start, rules="strict"):
    return list(play_one(load_policy(policy, rules), policy, start, rules).actions)


@contextlib.contextmanager
def in_a_thread(first=10001, *, holes=1, size=SMALL, named=(), review=False, seed=None):
    """The address of a server in this process."""
    players = Players(coach.Coach())
    for name in named:
        players.add(name, "strict", [])
    lobby = Lobby(players, Setup(first, holes, "strict", size, "deepest", "tips"), seed)
    server = Server(make_app(lobby, review=review))
    with listen(0) as listener, contextlib.closing(players.coach), contextlib.closing(lobby):
        thread = threading.Thread(target=server.run, args=[[listener]])
        address = address_of(listener)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


@contextlib.contextmanager
def as_a_command(*arguments, command=GOLF):
    """The address that `golf play --web` prints. It must end cleanly on one Ctrl-C."""
    command = [*command, "play", "--web", "--no-browser", "--port", "0", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), server.communicate(timeout=60)
            yield address
            server.send_signal(signal.SIGINT)
            printed, said = server.communicate(timeout=60)
            assert (server.returncode, printed) == (0, ""), said
            assert "Traceback" not in said
        finally:
            server.kill()


class HeldSolves:
    """Holds each of the coach's solves half done until it is let go, or fails it."""

    def __init__(self, monkeypatch):
        self.let_go, self.failure, self.begun, self.running = threading.Event(), None, 0, 0
        self.most_at_once, self._solve = 0, coach.solve_afterstates
        monkeypatch.setattr(coach, "solve_afterstates", self)

    def __call__(self, *arguments, progress, **keywords):
        self.begun, self.running = self.begun + 1, self.running + 1
        self.most_at_once = max(self.most_at_once, self.running)
        try:
            if self.failure:
                raise self.failure
            while not self.let_go.wait(0.02):
                progress(1, 2)
            return self._solve(*arguments, progress=progress, **keywords)
        finally:
            self.running -= 1
