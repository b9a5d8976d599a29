import gymnasium as gym
import numpy as np
from gymnasium.wrappers import HumanRendering, RecordVideo

from golf_env import Game, GolfEnv
from golf_env._views.picture import picture
from golf_env._views.render import printable


def test_the_text_shows_the_table():
    env = GolfEnv(render_mode="ansi")
    env.reset(options={"deal": 2})
    lines = env.render().splitlines()
    assert lines[1].split() == ["Q♦", "Q♣", "K♣", "3♣", "4♣", "2♣", "K♦"]
    assert "[A♥]" in lines[5]
    assert lines[6].split()[2:] == ["stock", "16", "strokes", "35", "streak", "0"]
    assert printable(lines[1], "ascii").split()[0] == "QD"


def test_human_mode_prints_each_position(capsys):
    env = GolfEnv(render_mode="human")
    env.reset(options={"deal": 1})
    env.step(7)
    printed = capsys.readouterr().out
    assert (printed.count("stock 16"), printed.count("stock 15")) == (1, 1)


def test_the_picture_marks_only_playable_cards():
    def golden_columns(game):
        tableau = picture(game)[35:290].astype(int)
        gold = np.abs(tableau - (255, 210, 87)).sum(axis=2) < 12
        return [column for column in range(7) if gold[:, 62 + 86 * column].any()]

    assert golden_columns(Game.from_deal(2)) == [2, 4]
    assert golden_columns(Game.from_observation(Game.from_deal(1).observation(), "strict")) == []


def test_record_video_writes_a_film(tmp_path):
    env = RecordVideo(gym.make("GolfCourse-v0", render_mode="rgb_array"), str(tmp_path / "films"))
    env.reset(seed=0)
    env.step(7)
    env.close()
    assert next((tmp_path / "films").glob("*.mp4")).stat().st_size > 5000


def test_human_rendering_opens_a_window_of_the_pictures_size():
    env = HumanRendering(gym.make("Golf-v0", render_mode="rgb_array"))
    env.reset(seed=0)
    assert env.window.get_size() == (640, 432)
    env.close()
