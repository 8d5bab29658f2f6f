"""A fitted model as data. Nothing here imports a learning library."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foreshock.errors import InputError, WorkspaceError
from foreshock.models.arrays import Array
from foreshock.models.cores import Core, Factors, Linear, Live, Network, RadialKernel, Signals
from foreshock.models.preparation import Preparation
from foreshock.models.trees import Trees

_FORMAT = 1
_CORES = {core.__name__: core for core in (Factors, Linear, Network, RadialKernel, Signals, Trees)}


@dataclass(frozen=True, eq=False)
class Frozen:
    """Takes raw predictors, in the order of `names`, with NaN for a gap."""

    kind: str
    names: tuple[str, ...]
    families: tuple[str, ...]
    tuned: dict[str, Any]  # what the grid search chose
    preparation: Preparation
    core: Core
    background: Array  # a few prepared training rows, against which a forecast is explained

    @property
    def storable(self) -> bool:
        return not isinstance(self.core, Live)

    @property
    def used(self) -> list[str]:
        """The predictors that had data and survived selection."""
        return [self.names[column] for column in self.preparation.columns]

    def prepare(self, X: ArrayLike) -> Array:
        return self.preparation.apply(as_matrix(X, len(self.names)))

    def predict(self, X: ArrayLike) -> Array:
        """The uncalibrated probability of each row, whatever other rows come with it."""
        return self.core.predict(self.prepare(X))

    def to_bytes(self) -> bytes:
        """A NumPy archive, which `thaw` reads. It is not compressed, since Parquet will be."""
        if not self.storable:
            raise InputError(
                f"{self.kind} is a live Python object and cannot be stored. Use a built-in kind."
            )
        header = {
            "format": _FORMAT,
            "core": type(self.core).__name__,
            "kind": self.kind,
            "names": self.names,
            "families": self.families,
            "tuned": self.tuned,
        }
        buffer = io.BytesIO()
        np.savez(
            buffer,
            header=np.array(json.dumps(header).encode()),
            background=self.background,
            **_pack("preparation", self.preparation),
            **_pack("core", self.core),
        )
        return buffer.getvalue()


def thaw(stored: bytes) -> Frozen:
    """The model that `Frozen.to_bytes` wrote."""
    try:
        with np.load(io.BytesIO(stored), allow_pickle=False) as archive:
            header = json.loads(archive["header"].item())
            if header["format"] != _FORMAT:
                raise ValueError(f"format {header['format']}")
            return Frozen(
                kind=header["kind"],
                names=tuple(header["names"]),
                families=tuple(header["families"]),
                tuned=header["tuned"],
                preparation=_unpack("preparation", Preparation, archive),
                core=_unpack("core", _CORES[header["core"]], archive),
                background=archive["background"],
            )
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise WorkspaceError(
            "A stored model is damaged or comes from another version. Run the study again."
        ) from error


def as_matrix(X: ArrayLike, width: int) -> Array:
    """`X` as floats, checked against the number of columns that a model was fitted on."""
    try:
        matrix = np.asarray(X, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Predictors must be numbers, with NaN for a gap: {error}") from error
    if matrix.ndim != 2 or matrix.shape[1] != width:
        raise InputError(f"The model needs rows of {width} predictors, not shape {matrix.shape}.")
    return matrix


def _pack(prefix: str, part: Any) -> dict[str, Any]:
    return {f"{prefix}.{field.name}": getattr(part, field.name) for field in fields(part)}


def _unpack(prefix: str, cls: Any, archive: Any) -> Any:
    arrays = (archive[f"{prefix}.{field.name}"] for field in fields(cls))
    return cls(*(array if array.ndim else array.item() for array in arrays))
