"""How much this run of tools/test does. The other commands leave it as it starts."""

from dataclasses import dataclass


@dataclass
class Scope:
    # The short run sees one CUDA release of each major, and installs no system package.
    is_short: bool = False
    # Only the tests whose names hold this text are run.
    pattern: str | None = None


current = Scope()
