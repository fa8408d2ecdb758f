"""Where rc-cli keeps each file."""

from pathlib import Path

from drivelike.errors import InputError

_PHASES = ("build", "apply", "score")
FOLDERS = [f"model_{phase}_{way}" for phase in _PHASES for way in ("inputs", "outputs")]
FOLDERS += ["model_score_timings"]


class DataFolder:
    """The paths in an rc-cli data folder, whether or not they exist."""

    def __init__(self, root: Path) -> None:
        self.root, self.model = root, root / "model_build_outputs"
        self.proposals = root / "model_apply_outputs" / "proposed_sequences.json"
        self.summary = self.proposals.with_name("route_summary.json")
        self.scores = root / "model_score_outputs" / "scores.json"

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
    if new.exists() and evaluation.exists() and not new.samefile(evaluation):
        raise InputError(f"{folder} holds both {new.name} and {evaluation.name}; remove the one not meant")
    return evaluation if evaluation.exists() else new
