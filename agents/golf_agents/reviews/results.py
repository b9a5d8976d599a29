"""What a review of policies found."""

import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from golf_agents._support.executors import Execution
from golf_agents.benchmark.games import dealt_size
from golf_agents.benchmark.hands import replay_all
from golf_agents.benchmark.record_files import parsed_record
from golf_agents.benchmark.result import OnDeals
from golf_agents.benchmark.saved import hands_in
from golf_agents.benchmark.starts import Deals, Reshuffles, Starts, hand_key
from golf_agents.display.tables import Table, printable
from golf_agents.display.words import counted, describe_mistake
from golf_agents.reviews.hand import GAVE_UP, KINDS, HandReview
from golf_agents.reviews.policy_review import Mistake, PolicyReview
from golf_agents.reviews.pricing import price
from golf_env.records import Record
from golf_env.rules import ACTIONS
from golf_env.sizes import FULL, Size
from golf_env.starts import SizedDeal, Start, describe_start

_STOCK_BANDS = ((16, 13), (12, 9), (8, 5), (4, 1), (0, 0))
_PLAYED_ON = re.compile(
    r"(?:(\d+) stocks for each layout of )?deals ([\d, -]+?)(?: at size (\S+))?"
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Review(OnDeals[PolicyReview]):
    """What `review_policies` found: a `PolicyReview` for each label, in the order given."""

    kind = "review"

    seed: int
    shuffles: int | None = None  # of each layout, in place of the deal as dealt

    @property
    def played(self) -> Starts:
        """The hands that the policies were given."""
        return Reshuffles.of(self.starts, self.shuffles) if self.shuffles else self.starts

    @functools.cached_property
    def largest_stock(self) -> int:
        """The most cards that a hand had in its stock."""
        hands = (hand for each in self.values() for hand in each.hands)
        return max(int(hand.stock_left.max(initial=0)) for hand in hands)

    def name_of(self, hand: HandReview) -> str:
        """The start of a `hand` and, among pooled seeds, who played it."""
        return self.start_of(hand) + self._players[hand]

    def start_of(self, hand: HandReview) -> str:
        """Such as "deal 7 with reshuffled stock 3". A stock that repeats has its first number."""
        return self._names.get(hand.record.start) or describe_start(hand.record.start)

    def describe(self, mistake: Mistake) -> str:
        """A `mistake` in a sentence."""
        return (
            f"{self.objective.text(mistake.loss)} lost on {self.name_of(mistake.hand)}, "
            f"move {mistake.move + 1}: it {describe_mistake(mistake.action, mistake.better_action)}"
        )

    @functools.cached_property
    def _names(self) -> dict[Start, str]:
        played = self.played
        return {played.start(index): played.name(index) for index in reversed(range(len(played)))}

    @functools.cached_property
    def _players(self) -> dict[HandReview, str]:
        seeds = ((each, seed) for each in self.values() for seed in range(each.seeds))
        return {hand: each.player(seed) for each, seed in seeds for hand in each.by_seed[seed]}

    def caption(self) -> str:
        stocks = (
            f", with {counted(self.shuffles, 'stock')} for each layout" if self.shuffles else ""
        )
        return super().caption() + stocks

    def notes(self) -> list[str]:
        is_one = len(self.reference.regret_by_layout) == 1
        units = "the stocks of this one layout" if is_one else "layouts"
        return [
            f"Regret is the {self.objective.unit} lost a hand to best play with the stock hidden.",
            f"Brackets are 95% intervals over {units}. Optimal moves are of those with a choice.",
        ]

    def loss_table(self) -> Table:
        """Each policy's regret split twice: by cards left in the stock, and by kind."""
        top = self.largest_stock
        spans = [(min(most, top), least) for most, least in _STOCK_BANDS if least <= top]
        bands = [f"{most}–{least}" if most > least else str(most) for most, least in spans]
        kinds = [*KINDS, *[GAVE_UP] * any(each.lapses.unfinished for each in self.values())]
        rows = []
        for each in self.values():
            losses = [each.loss_by_stock_left[least : most + 1].sum() for most, least in spans]
            losses += [each.loss_by_kind[kind] for kind in kinds]
            rows.append([each.title, *map(self.objective.text, losses)])
        title = "The loss a hand, by cards left in the stock and by kind"
        return Table(["policy", *bands, *kinds], rows, (), title)

    def _repr_html_(self) -> str:
        return self.table().html() + self.loss_table().html()

    def text(self, width: int = 10_000) -> str:
        lines = [self.table().text(width), "", self.loss_table().text(width)]
        for label, each in self.items():
            mistakes = each.worst_moves()
            lines += [f"The worst moves of {printable(label)}"] * bool(mistakes)
            for mistake in mistakes:
                lines += [f"  {self.describe(mistake)}", f"    {mistake.command}"]
        return "\n".join(lines)

    def rows(self) -> list[dict[str, Any]]:
        return [row | self[row["policy"]].loss_by_kind for row in super().rows()]

    def columns(self, entry: PolicyReview) -> Iterator[dict[str, Any]]:
        """A row for each move."""
        for seed, hands in enumerate(entry.by_seed):
            for number, hand in enumerate(hands):
                values = hand.action_values.round(6)
                by_action = np.where(np.isnan(values), "", values.astype(str)).T.tolist()
                yield {
                    "solver": int(entry.is_solver),
                    "seed": seed,
                    "hand": number,
                    "start": self.start_of(hand),
                    "rules": self.rules,
                    "objective": self.objective,
                    "move": [*range(1, len(hand.losses) + 1)],
                    "stock_left": hand.stock_left.tolist(),
                    "action": hand.actions.tolist(),
                    "best_action": hand.best_actions.tolist(),
                    "loss": hand.losses.round(6).tolist(),
                    "kind": hand.kinds.tolist(),
                    "luck": hand.luck_by_move.round(6).tolist(),
                    **{f"value_{action}": own for action, own in enumerate(by_action)},
                    **{f"hand_{kind}": n for kind, n in hand.record.lapses._asdict().items()},
                }

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        fields = super().as_dict(whole=whole)
        for policy, each in zip(fields["policies"], self.values(), strict=True):
            policy["worst_moves"] = [*map(self._as_fields, each.worst_moves())]
        own = {"seed": self.seed, "shuffles": self.shuffles, "played_on": self.played.describe()}
        return fields | own

    def _as_fields(self, mistake: Mistake) -> dict[str, Any]:
        fields = mistake._asdict() | {"move": mistake.move + 1, "command": mistake.command}
        del fields["hand"]
        return {"start": self.start_of(mistake.hand), **fields}

    @classmethod
    def keywords(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        """Before format 4 it has no action values, so its layouts are solved again."""
        stored = [hand for each in saved["policies"] for hand in hands_in(saved, each)]
        records = [parsed_record(each, f"hand {n}")[0] for n, each in enumerate(stored, start=1)]
        if "deals" not in saved:
            saved = {**saved, **_deals_before_format_4(saved, records)}
        game, replayed = cls.game_in(saved), replay_all(records)
        if all("action_values" in each for each in stored):
            values = [
                np.array(each["action_values"], float).reshape(-1, ACTIONS) for each in stored
            ]
            pairs = zip(replayed, values, strict=True)
            hands = iter([HandReview.of(hand, game["objective"], own) for hand, own in pairs])
        else:
            hands = iter(price(replayed, game["objective"], None, Execution()))
        policies = {}
        for each in saved["policies"]:
            runs = itertools.groupby(hand["run"] for hand in each["reviews"])
            by_seed = [[next(hands) for _ in run] for _, run in runs]
            layouts = str(each.get("layouts", game["starts"].span))
            own = PolicyReview(by_seed=by_seed, layouts=layouts, **PolicyReview.keywords(each))
            policies[own.name] = own
        return game | {"policies": policies, "seed": saved["seed"], "shuffles": saved["shuffles"]}


def recorded_deals(records: Sequence[Record], size: Size) -> Deals:
    """Each distinct hand of these records."""
    starts = {hand_key(record.start): record.start for record in records}.values()
    return Deals([each.number if isinstance(each, SizedDeal) else each for each in starts], size)


def _deals_before_format_4(saved: Mapping[str, Any], records: Sequence[Record]) -> dict[str, Any]:
    if found := _PLAYED_ON.fullmatch(saved["played_on"]):
        return {"deals": found[2], "size": found[3], "shuffles": found[1] and int(found[1])}
    size = dealt_size(records[0].start) or FULL
    return {"deals": recorded_deals(records, size).listing(), "size": size, "shuffles": None}
