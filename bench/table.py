"""One line of the benchmarks' results."""
from dataclasses import dataclass


@dataclass
class Row:
    what: str
    ours: str
    theirs: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {None: "", True: "met", False: "MISSED"}[self.met]
        return (f"{self.what:<38}{self.ours:>12}{self.theirs:>14}{self.ratio:>13}{self.target:>11}"
                f"  {verdict}").rstrip()
