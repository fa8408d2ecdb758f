"""Where rc-cli keeps each file."""

from dataclasses import dataclass
from pathlib import Path

from drivelike.errors import InputError

FOLDERS = (
    "model_build_inputs",
    "model_build_outputs",
    "model_apply_inputs",
    "model_apply_outputs",
    "model_score_inputs",
    "model_score_outputs",
    "model_score_timings",
)


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @property
    def model(self) -> Path:
        return self.root / "model_build_outputs"

    @property
    def proposals(self) -> Path:
        return self.root / "model_apply_outputs" / "proposed_sequences.json"

    @property
    def summary(self) -> Path:
        return self.proposals.with_name("route_summary.json")

    @property
    def scores(self) -> Path:
        return self.root / "model_score_outputs" / "scores.json"

    def timing(self, phase: str) -> Path:
        return self.root / "model_score_timings" / f"model_{phase}_time.json"

    def build_input(self, name: str) -> Path:
        return self.root / "model_build_inputs" / f"{name}.json"

    def apply_input(self, name: str) -> Path:
        return _new_or_eval(self.root / "model_apply_inputs", name)

    def score_input(self, name: str) -> Path:
        return _new_or_eval(self.root / "model_score_inputs", name)


def _new_or_eval(folder: Path, name: str) -> Path:
    """The public release says `eval_` where rc-cli says `new_`."""
    new, evaluation = folder / f"new_{name}.json", folder / f"eval_{name}.json"
    if new.exists() and evaluation.exists():
        raise InputError(f"{folder} holds both {new.name} and {evaluation.name}; remove the one not meant")
    return evaluation if evaluation.exists() else new
