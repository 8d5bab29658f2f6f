"""Leaving a study's tables, or the site, as they are when nothing behind them has changed.

A receipt in the cache is a digest of the code, the inputs and the output together. So it lapses
when any of them changes, also by damage or by another run.
"""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from foreshock.api.second_process import SecondProcess
from foreshock.api.study import variant_owner
from foreshock.crises.catalogue import store_chronologies
from foreshock.crises.inputs import DERIVED_OWNER
from foreshock.fingerprint import digest, file_digest, folder_digest
from foreshock.indicators import own_functions
from foreshock.progress import Progress
from foreshock.results.report import OWNER
from foreshock.scenarios.debt_fan import debt_path_changes
from foreshock.storage.cache import Cache, state
from foreshock.storage.owners import DEBT_PATHS
from foreshock.storage.workspace import Workspace
from foreshock.studies.schema import Study


class StudyReceipt:
    def __init__(
        self, workspace: Workspace, study: Study, live: date, notes: Sequence[str]
    ) -> None:
        self._workspace, self._study, self._cache = workspace, study, Cache.of(workspace.root)
        design = study.model_dump_json(), study.model_dump_json(exclude_unset=True)
        self._inputs = digest(state(workspace), design, live, notes)

    def holds(self) -> bool:
        return not self._runs_users_code() and self._key() in self._cache

    def issue(self) -> None:
        """Once the study's tables are committed."""
        if not self._runs_users_code():
            self._cache.put(self._key())

    def _runs_users_code(self) -> bool:
        """Nothing tells us when a user's classifier or formula function has changed."""
        return self._study.has_imported_model or bool(own_functions.REGISTERED)

    def _key(self) -> str:
        owners = [OWNER + self._study.name, variant_owner(self._study)]
        if included := self._study.events.includes:
            owners.append(OWNER + included)
        return digest(self._inputs, _contents(self._workspace, owners))


def current_chronologies(workspace: Workspace, second: SecondProcess | None = None) -> None:
    """Date crises by rule again, unless the stored dates come from the same data."""
    cache, data = Cache.of(workspace.root), state(workspace)

    def key() -> str:
        return digest(data, _contents(workspace, workspace.owners(DERIVED_OWNER)))

    if key() not in cache:
        if second:  # new data, so the studies will be run
            second.prepare()
        store_chronologies(workspace)
        cache.put(key())


def current_debt_paths(workspace: Workspace) -> None:
    """Draw the fans again, unless the stored ones come from the same data."""
    cache, data = Cache.of(workspace.root), state(workspace)

    def key() -> str:
        return digest(data, DEBT_PATHS, _contents(workspace, [DEBT_PATHS]))

    if key() not in cache:
        workspace.commit(debt_path_changes(workspace))
        cache.put(key())


def current_site(workspace: Workspace, progress: Progress, second: SecondProcess | None) -> Path:
    """The first page of the site, which is built again unless it would come out the same."""
    cache = Cache.of(workspace.root)

    def inputs() -> str:
        return digest(state(Workspace(workspace.root), results=True), date.today())

    before = inputs()
    if digest(before, folder_digest(workspace.site)) not in cache:
        from foreshock.api.site import build_site  # slow to import

        build_site(workspace, progress, second)
        built = folder_digest(workspace.site)
        if inputs() == before:  # else another run has committed, and it may be either's site
            cache.put(digest(before, built))
    return workspace.site / "index.html"


def _contents(workspace: Workspace, owners: list[str]) -> list[str | None]:
    names = workspace.table_names()
    return [
        file_digest(f) for owner in owners for name in names for f in workspace.files(name, owner)
    ]
