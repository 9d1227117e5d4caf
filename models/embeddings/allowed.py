"""The encoders that the operator allows. Nothing else is ever downloaded or read."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Self
from weakref import WeakValueDictionary

from models.embeddings.base import Encoder, Identity
from models.embeddings.files import Files
from models.errors import LearningError
from models.parallel import cores

LIBRARIES = ("huggingface_hub", "onnx", "onnxruntime", "tokenizers")

log = logging.getLogger(__name__)

# An encoder stays in memory for as long as some model in this process uses it.
_loaded: WeakValueDictionary[tuple[str, str | None, str], Encoder] = WeakValueDictionary()
_last_trained_with: list[Encoder] = []
_loading = threading.Lock()


@dataclass(frozen=True)
class Origin:
    name: str
    revision: str | None = None
    folder: Path | None = None
    may_download: bool = True

    @classmethod
    def parse(cls, entry: str) -> Self:
        if entry.startswith(("/", ".", "~")):
            folder = Path(entry).expanduser().absolute()
            return cls(folder.name, folder=folder)
        name, _, revision = entry.partition("@")
        return cls(name, revision or None)

    def files(self) -> Files:
        commit = self.revision

        def fetch(names: list[str]) -> Path:
            nonlocal commit
            folder = self.folder or self._snapshot(commit, names)
            commit = folder.name  # so that all come from one, even if the branch moves meanwhile
            return folder

        try:
            if self.folder and not self.folder.is_dir():
                raise ValueError("its folder does not exist")
            return Files.read(self.name, fetch)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise self.unusable(error) from error

    def unusable(self, error: Exception) -> LearningError:
        log.warning("An encoder cannot be used", extra={"encoder": self.name}, exc_info=error)
        # Other errors may quote the server's paths.
        cause = error if type(error) is ValueError else "its files cannot be read"
        return LearningError(
            "encoder_unavailable",
            f"The encoder {self.name!r} cannot be used: {cause}. Correct its files, or "
            "SORTAL_ENCODERS. The server's log has more.",
        )

    def _snapshot(self, revision: str | None, names: list[str]) -> Path:
        from huggingface_hub import snapshot_download

        download = partial(snapshot_download, self.name, revision=revision, allow_patterns=names)
        try:
            return Path(download(local_files_only=not self.may_download))
        except Exception as error:  # the hub's client lets its HTTP library's errors through
            if self.may_download:
                log.warning("A download failed", extra={"encoder": self.name}, exc_info=error)
            raise LearningError(
                "encoder_unavailable",
                f"The encoder {self.name!r} could not be downloaded ({type(error).__name__}). "
                "Check its name, and that the server can reach the Hugging Face hub and write to "
                f"HF_HOME. Or fetch it with `hf download {self.name} --local-dir FOLDER`, and put "
                "that folder in SORTAL_ENCODERS.",
            ) from error


class Encoders:
    def __init__(self, setting: str, *, sharers: int = 1) -> None:
        """An encoder runs on one in `sharers` of the cores."""
        entries = [entry.strip() for entry in setting.split(",")]
        self._origins = [Origin.parse(entry) for entry in entries if entry not in ("", "none")]
        self._sharers = sharers

    @property
    def names(self) -> list[str]:
        """The default comes first."""
        return list(dict.fromkeys(origin.name for origin in self._origins))

    def check(self, asked: bool | str) -> Origin:
        """Raise for whatever can be known to be wrong without the network."""
        if not self._origins:
            raise LearningError(
                "encoder_not_allowed",
                "This server allows no encoder. Leave text.embeddings out, or set SORTAL_ENCODERS.",
            )
        origin = next((o for o in self._origins if asked is True or o.name == asked), None)
        if origin is None:
            raise LearningError(
                "encoder_not_allowed",
                f"text.embeddings: {asked!r} is not an allowed encoder. Give true or one of: "
                f"{', '.join(self.names)}; or add it to SORTAL_ENCODERS.",
            )
        _require_extra()
        if origin.folder:
            origin.files()
        return origin

    def load(self, asked: bool | str) -> Encoder:
        """For training. It stays loaded until the next, since loading outlasts a small job."""
        origin = self.check(asked)
        _last_trained_with[:] = [self._share(origin, origin.files())]
        return _last_trained_with[0]

    def find(self, wanted: Identity) -> Encoder:
        """For a stored model: the allowed encoder that has these very files."""
        _require_extra()
        with _loading:
            for (*_, checksum), encoder in _loaded.items():
                if checksum == wanted.checksum:
                    return encoder
        on_hub = [o for o in self._origins if not o.folder and o.name == wanted.name]
        # A version may have been imported, so the revision that it names is never downloaded
        # unless the operator names it too.
        at_hand = [
            replace(origin, revision=wanted.revision, may_download=False)
            for origin in on_hub
            if origin.revision in (None, wanted.revision)
        ]
        for origin in at_hand + [origin for origin in self._origins if origin.folder]:
            with suppress(LearningError):
                if (files := origin.files()).checksum == wanted.checksum:
                    return self._share(origin, files)
        for origin in on_hub:
            if (files := origin.files()).checksum == wanted.checksum:
                return self._share(origin, files)
        entry = f"{wanted.name}@{wanted.revision}" if wanted.revision else "its folder"
        raise LearningError(
            "encoder_unavailable",
            f"It was trained with the encoder {wanted.name!r} (checksum {wanted.checksum[:12]}), "
            f"and none that this server allows has those files. Add {entry} to SORTAL_ENCODERS, "
            "or train it again.",
        )

    def _share(self, origin: Origin, files: Files) -> Encoder:
        from models.embeddings.network import Network

        revision = None if origin.folder else files.folder.name
        key, threads = (origin.name, revision, files.checksum), max(cores() // self._sharers, 1)
        with _loading:
            if (encoder := _loaded.get(key)) is None:
                try:
                    encoder = _loaded[key] = Network(origin.name, revision, files, threads)
                except Exception as error:  # ONNX Runtime's errors have no base class of their own
                    raise origin.unusable(error) from error
        return encoder


def is_installed() -> bool:
    return all(map(find_spec, LIBRARIES))


def _require_extra() -> None:
    if not is_installed():
        raise LearningError(
            "embeddings_not_installed",
            "Embeddings need Sortal's extra `embeddings`, which this server lacks. Install it in "
            "the server's environment, from a clone: `pip install '.[embeddings]'`.",
        )
