"""Finds the functions: as `NAME.zip`, or else as the binary `postern-NAME`."""

import sys
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Program:
    command: Sequence[str | Path]
    zip_bytes: int | None


def find(folder: Path, function: str, scratch: Path) -> Program:
    packed, plain = folder / f"{function}.zip", folder / f"postern-{function}"
    if packed.exists():
        with zipfile.ZipFile(packed) as archive:
            bootstrap = Path(archive.extract("bootstrap", scratch / function))
        bootstrap.chmod(0o755)
        return Program([bootstrap], packed.stat().st_size)
    if not plain.exists():
        sys.exit(f"There is neither {packed} nor {plain}. Run `make package`, or set FUNCTIONS_DIR.")
    return Program([plain.resolve()], None)
