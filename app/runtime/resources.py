"""The memory and disk that the service may use. In a container, the cgroup decides."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from app.db import database_url
from app.errors import NoSpace
from app.settings import Settings

WORKERS_VARIABLE = "_SORTAL_WORKERS"
# For cgroup v2 and v1: the mount's folder, the limit's file, and the counter of memory that the
# kernel cannot take back by dropping cached files.
LAYOUTS = {
    "": ("", "memory.max", "anon"),
    "memory": ("memory", "memory.limit_in_bytes", "total_rss"),
}


@dataclass(frozen=True)
class Memory:
    limit: int
    group: Path | None = None
    counter: str = ""

    @classmethod
    def find(cls, root: Path = Path("/")) -> Self:
        """The tightest limit among the machine, this process's cgroup and its ancestors."""
        found = [cls(psutil.virtual_memory().total)]
        membership = root / "proc/self/cgroup"
        for line in membership.read_text().splitlines() if membership.exists() else ():
            _, controller, name = line.split(":", 2)
            if controller not in LAYOUTS:
                continue
            mount, limit_file, counter = LAYOUTS[controller]
            own = Path(name.lstrip("/"))
            for group in (root / "sys/fs/cgroup" / mount / part for part in (own, *own.parents)):
                limit = (group / limit_file).read_text() if (group / limit_file).exists() else ""
                if limit.strip().isdigit():
                    found.append(cls(int(limit), group, counter))
        return min(found, key=lambda memory: memory.limit)

    def used(self) -> int:
        if self.group is None:
            return self.limit - psutil.virtual_memory().available
        counters = dict(map(str.split, (self.group / "memory.stat").read_text().splitlines()))
        return int(counters[self.counter]) + int(counters.get("shmem", 0))


def model_cache_bytes(settings: Settings) -> int:
    """By default the workers share a quarter of the memory."""
    workers = int(os.environ[WORKERS_VARIABLE])
    return settings.model_cache_bytes or Memory.find().limit // 4 // workers


def require_disk(settings: Settings, incoming: int) -> None:
    """Refuse new data that would leave the scratch folder, or SQLite's, below the floor."""
    places = {"temporary files": Path(tempfile.gettempdir())}
    if (url := database_url(settings)).get_backend_name() == "sqlite":
        places["the database"] = Path(str(url.database)).parent
    for purpose, path in places.items():
        free = shutil.disk_usage(path).free
        if free - incoming < settings.min_free_disk_bytes:
            raise NoSpace(
                "low_disk_space",
                f"The disk for {purpose} has {free:,} bytes free, and "
                f"{settings.min_free_disk_bytes:,} must stay so (SORTAL_MIN_FREE_DISK_BYTES). "
                "Free some space, or delete corpora, versions or jobs.",
            )
