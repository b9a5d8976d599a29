"""`golf speed`."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option

from golf_agents._support.extras import MissingExtra, require
from golf_agents.cli import options
from golf_agents.cli.output import print_json, say


def speed(
    seconds: Annotated[float, Option(min=0, max=600, help="For each measurement.")] = 2.0,
    training: Annotated[bool, Option(help="Also time training, if torch is installed.")] = True,
    pass_deepest: Annotated[
        float | None,
        Option(
            min=1,
            metavar="LIMIT",
            help="Also train until `deepest` is beaten, for LIMIT seconds at most.",
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Time the environments against CartPole, and training against SB3's defaults.

    If Pgx is installed, it also times golf_env.jax against Pgx's 2048.
    """
    from golf_agents.display.tables import Table
    from golf_agents.speed.environments import environment_speeds

    if pass_deepest:
        require("train", "--pass-deepest")
    say("Timing the environments. Keep the machine quiet.")
    speeds, passings = list(environment_speeds(seconds)), []
    if find_spec("pgx"):
        from golf_agents.speed.with_jax import jax_speed

        speeds.append(jax_speed(seconds))
    try:
        if training or pass_deepest:
            require("train", "timing training")
            from golf_agents.speed.training import times_to_pass_deepest, training_speed

            say("Timing training.")
            speeds.append(training_speed(3 * seconds))
            passings = times_to_pass_deepest(pass_deepest) if pass_deepest else []
    except MissingExtra as error:
        say(f"Skipped: {error}")

    if json:
        rows = [each._asdict() | {"ratio": each.ratio} for each in speeds]
        print_json({"format": 1, "speeds": rows, "pass_deepest": [p._asdict() for p in passings]})
        return
    cells = [
        [
            s.name,
            f"{s.steps_per_second:,.0f}",
            s.peer,
            f"{s.peer_steps_per_second:,.0f}",
            f"{s.ratio:.1f}×",
        ]
        for s in speeds
    ]
    print(Table(["what", "steps a second", "against", "its steps a second", "ratio"], cells).text())
    for each in passings:
        verdict = "passed `deepest`" if each.passed else "had not passed `deepest`"
        print(
            f"{each.name} {verdict} after {each.seconds:.0f} s: "
            f"{each.strokes:.2f} strokes against {each.deepest_strokes:.2f}"
        )
