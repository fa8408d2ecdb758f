"""Settings of inverse optimization. The defaults are the thesis's."""

from typing import Literal

from drivelike.domain.settings.group import Count, Group, NonNegative, Positive

_THESIS_STEPS = {"projected": 0.01, "exponentiated": 0.3}


class InverseSettings(Group, frozen=True):
    epochs: Count = 50
    update: Literal["projected", "exponentiated"] = "projected"
    step: Positive | None = None
    """η₁, the first step. Iteration p takes η₁/√p."""
    margin: NonNegative = 0.0
    """γ of the generalized suboptimality loss; the thesis tries 0.01."""
    zone_penalty: Positive = 1000.0
    """M, in seconds: what it costs to leave a zone out of turn."""

    @property
    def first_step(self) -> float:
        return self.step or _THESIS_STEPS[self.update]
