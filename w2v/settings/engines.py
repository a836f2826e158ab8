"""Flags that choose who does the training."""

from dataclasses import dataclass

from w2v.settings.flags import Settings, choice


@dataclass(frozen=True, kw_only=True)
class Engines(Settings):
    device: str = choice("cpu", "Where to train. cuda is an NVIDIA card, and needs the gpu extra.", "cpu", "cuda")
