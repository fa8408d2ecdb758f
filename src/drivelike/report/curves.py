"""The loss per epoch beside the in-sample and out-of-sample score: figures 5-2 and 5-3 of van Beek (2022)."""

from dataclasses import dataclass
from io import BytesIO

CHART_SUFFIXES = (".png", ".svg", ".pdf")
_LOSS_COLOUR, _SCORE_COLOUR = "#8792a2", "#2459d6"


@dataclass(frozen=True)
class Curves:
    losses: tuple[float, ...]
    """From epoch 1, summed over the depots."""
    epochs: tuple[int, ...]
    """After which the scores were taken. At 0, θ is still the distance between zones."""
    in_sample: tuple[float, ...]
    out_of_sample: tuple[float, ...]

    def chart(self, suffix: str = ".png") -> bytes:
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

        figure = Figure(figsize=(11, 4), layout="constrained")
        panels = {
            "In sample: days learned from": self.in_sample,
            "Out of sample: days held out": self.out_of_sample,
        }
        top = 1.08 * max(*self.in_sample, *self.out_of_sample) or 1.0
        for axes, (title, scores) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            axes.plot(self.epochs, scores, color=_SCORE_COLOUR, marker="o", clip_on=False)
            axes.set(title=title, xlabel="Epoch", ylim=(0, top))
            axes.set_ylabel("Mean score", color=_SCORE_COLOUR)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
            axes.grid(alpha=0.25)
            beside = axes.twinx()
            beside.plot(range(1, len(self.losses) + 1), self.losses, color=_LOSS_COLOUR)
            beside.set_ylabel("Sum of the training loss", color=_LOSS_COLOUR)
            beside.set_ylim(bottom=0)
        file = BytesIO()
        figure.savefig(file, format=suffix.lower().removeprefix("."), dpi=130)
        return file.getvalue()
