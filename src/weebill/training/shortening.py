"""A win in any environment, played again without its detours. A model would learn those too."""

from contextlib import ExitStack, closing
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from weebill.evaluation.worlds import WorldRecipe
from weebill.io import atomic_write, make_private
from weebill.kernel.environment import Environment
from weebill.kernel.episode import Episode, reward_of
from weebill.models.tuned import Manner
from weebill.training.sources.options import options_in
from weebill.training.sources.worlds import playing_in
from weebill.worlds.detours import without_detours
from weebill.worlds.pool import WorldPool


class Shortener:
    """Each result is stored, since a resumed tuning needs the same data and a replay takes time."""

    def __init__(self, world: WorldRecipe, manner: Manner, resources: ExitStack) -> None:
        self._world, self._manner, self._resources = world, manner, resources

    def shortened(self, episode: Episode, run: Path) -> Episode:
        file = (
            run.with_name(f"{run.name}-shortened")
            / f"{sha256(ascii(episode.id).encode()).hexdigest()[:16]}.json"
        )
        if not file.exists():
            make_private(file.parent)
            atomic_write(file, self._replayed(episode).model_dump_json())
        return Episode.model_validate_json(file.read_bytes())

    def _replayed(self, episode: Episode) -> Episode:
        if not (moves := without_detours(episode, self._environment, self._manner.settings["early_stop"])):
            return episode
        with playing_in(self._environment, options_in(self._manner)) as (model, agent, _):
            model.show(moves)
            shorter = agent.run(episode.id)
        return shorter if shorter.end != "error" and reward_of(shorter) >= reward_of(episode) else episode

    @cached_property
    def _environment(self) -> Environment:
        return self._resources.enter_context(closing(WorldPool(self._world.source()))).first
