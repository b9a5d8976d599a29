"""The table's server, for its own tests and those of its page."""

import contextlib
import http.client
import json
import signal
import subprocess
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from golf_agents import load_policy
from golf_agents.play import coach
from golf_agents.play.players import Players
from golf_agents.play.replays import play_one
from golf_agents.play.web.app import make_app
from golf_agents.play.web.lobby import Lobby, Setup
from golf_agents.play.web.server import Server, address_of, listen
from golf_agents.play.web.shelf import Shelf
from golf_env.sizes import SIZES
from golf_env.starts import sized
from support import GOLF, wait_until

SMALL = SIZES["small"]
JSON = {"Content-Type": "application/json"}
MARKUP = '</script><img src=x onerror="document.title=1">&amp;'


def small(deal):
    return sized(deal, SMALL)


def moves_of(policy, start, rules="strict"):
    return list(play_one(load_policy(policy, rules), policy, start, rules).actions)


@contextlib.contextmanager
def in_a_thread(first=10001, *, holes=1, size=SMALL, named=(), review=False, rounds=None, port=0):
    """The address of a server in this process. With no folder of `rounds`, it has a new one."""
    players = Players(coach.Coach())
    for name in named:
        players.add(name, "strict")
    with tempfile.TemporaryDirectory() as own, listen(port) as listener:
        usual = Setup(first, holes, "strict", size, "deepest", "tips")
        lobby = Lobby(players, Shelf(Path(rounds or own)), usual, None)
        server = Server(make_app(lobby, review=review))
        thread = threading.Thread(target=server.run, args=[[listener]])
        address = address_of(listener)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
            players.coach.close()


@contextlib.contextmanager
def as_a_command(*arguments, command=GOLF, killed=False):
    """The address that `golf play --web` prints. Unless `killed`, Ctrl-C must end it cleanly."""
    options = "--web", "--no-browser", "--port", 0, "--rounds", "rounds", *arguments
    command = [*command, "play", *map(str, options)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), server.communicate(timeout=60)
            yield address
            if killed:
                return
            server.send_signal(signal.SIGINT)
            printed, said = server.communicate(timeout=60)
            assert (server.returncode, printed) == (0, ""), said
            assert "Traceback" not in said
        finally:
            server.kill()


def request(address, path, body=None, headers=None):
    """The status and the text. With a body, it is a POST."""
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=120)
    try:
        if isinstance(body, dict):
            body, headers = json.dumps(body), JSON | (headers or {})
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


class Tab:
    """What the page does, without a browser."""

    def __init__(self, address, joins=None, **setup):
        self.address = address
        self.view = self._answer(f"/rounds/{joins}") if joins else self._answer("/rounds", setup)
        self.path = f"/rounds/{self.view['id']}"

    def _answer(self, path, body=None):
        status, text = request(self.address, path, body)
        assert status == 200, text
        return json.loads(text)

    def send(self, command, **body):
        if command not in ("settings", "retry", "delete"):
            body["revision"] = self.view["revision"]
        answer = self._answer(f"{self.path}/{command}", body)
        self.view = answer if "id" in answer else self.view
        return answer

    def play(self, actions):
        return [self.send("move", action=action) for action in actions]

    def look(self):
        self.view = self._answer(self.path)
        return self.view

    def settled(self):
        wait_until(lambda: not self.look()["busy"])
        return self.view

    def review(self, **query):
        return self._answer(f"{self.path}/review?{urlencode(query)}")

    def records(self, by="you"):
        return request(self.address, f"{self.path}/records?by={by}")[1]


def write_policy(choice="masks.argmax(1)", fails_at=0):
    """`mine.py:play`. It notes each question in `asked`, and waits while there is a `hold`."""
    Path("mine.py").write_text(
        "import pathlib, time\n"
        "def play(observations, masks):\n"
        "    with open('asked', 'a') as file: file.write('.')\n"
        "    while pathlib.Path('hold').exists(): time.sleep(0.01)\n"
        f"    assert not 0 < {fails_at} <= len(open('asked').read()), 'no luck'\n"
        f"    return {choice}"
    )
    return "mine=mine.py:play"


def times_asked():
    return len(Path("asked").read_text()) if Path("asked").exists() else 0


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
