"""GRU and LSTM layers over ragged batches.

They compute what `nn.GRU` and `nn.LSTM` do, but step both directions at once, skip padding, and project each
distinct input only once.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization

from .ragged import Segments, take


class Recurrent(nn.Module):
    gates: ClassVar[int]

    def __init__(self, input_size: int, hidden_size: int, bidirectional: bool = False) -> None:
        super().__init__()
        self.hidden_size = hidden_size
        self.directions = 2 if bidirectional else 1
        self.output_size = self.directions * hidden_size
        width = self.gates * hidden_size
        self.input_weight = nn.Parameter(torch.empty(self.directions * width, input_size))
        self.input_bias = nn.Parameter(torch.empty(self.directions * width))
        self.state_weight = nn.Parameter(torch.empty(self.directions, hidden_size, width))
        self.state_bias = nn.Parameter(torch.empty(self.directions, 1, width))

    def reset_parameters(self) -> None:
        bound = self.hidden_size**-0.5
        for parameter in self.parameters():
            initialization.uniform_(parameter, -bound, bound)

    def forward(self, inputs: Tensor, segments: Segments, rows: np.ndarray | None = None) -> Tensor:
        """Give a state for each item. Item i reads `inputs[rows[i]]`, or `inputs[i]` if there are no `rows`."""
        items = len(segments.owner)
        if not items:
            return inputs.new_zeros(0, self.output_size)
        active, slots = self._schedule(segments)
        sources = np.empty(slots.size, dtype=np.int64)
        sources[slots] = (np.arange(items) if rows is None else rows)[:, None] * self.directions
        sources[items:] += 1

        projected = functional.linear(inputs, self.input_weight, self.input_bias).to(self.state_weight.dtype)
        gates = take(projected.view(-1, self.gates * self.hidden_size), sources).view(self.directions, items, -1)
        # Rounding errors compound along a sequence, so the steps stay out of mixed precision.
        device = inputs.device.type
        with torch.autocast(device, enabled=False) if torch.is_autocast_enabled(device) else nullcontext():
            states = torch.cat(list(self._scan(gates, active)), 1)
        return take(states.view(-1, self.hidden_size), slots.ravel()).view(items, self.output_size)

    def _schedule(self, segments: Segments) -> tuple[list[int], np.ndarray]:
        """Give how many sequences each step has, and each item's slot in each direction.

        Slots run by direction, step and falling length, so the sequences still running are always a prefix.
        """
        lengths = segments.lengths
        active = len(lengths) - np.bincount(lengths).cumsum()[:-1]
        first_slot = active.cumsum() - active
        rank = (-lengths).argsort().argsort().repeat(lengths)
        slots = np.empty((len(rank), self.directions), dtype=np.int64)
        slots[:, 0] = first_slot[segments.position] + rank
        if self.directions == 2:
            slots[:, 1] = first_slot[(lengths - 1).repeat(lengths) - segments.position] + rank + len(rank)
        return active.tolist(), slots

    def _scan(self, gates: Tensor, active: list[int]) -> Iterator[Tensor]:
        raise NotImplementedError


class GRU(Recurrent):
    gates = 3

    def _scan(self, gates: Tensor, active: list[int]) -> Iterator[Tensor]:
        weight, bias, size = self.state_weight, self.state_bias, self.hidden_size
        parts, running = (2 * size, size), active[0]
        state = weight.new_zeros(self.directions, running, size)
        steps = (part.split_with_sizes(active, 1) for part in gates.split_with_sizes(parts, 2))
        for count, input_gates, input_new in zip(active, *steps, strict=True):
            if count < running:
                state, running = state.narrow(1, 0, count), count
            state_gates, state_new = torch.baddbmm(bias, state, weight).split_with_sizes(parts, 2)
            reset, keep = torch.add(input_gates, state_gates).sigmoid_().chunk(2, 2)
            state = torch.addcmul(input_new, reset, state_new).tanh_().lerp(state, keep)
            yield state


class LSTM(Recurrent):
    gates = 4

    def _scan(self, gates: Tensor, active: list[int]) -> Iterator[Tensor]:
        weight, size, running = self.state_weight, self.hidden_size, active[0]
        state = cell = weight.new_zeros(self.directions, running, size)
        for count, step in zip(active, (gates + self.state_bias).split_with_sizes(active, 1), strict=True):
            if count < running:
                state, cell, running = state.narrow(1, 0, count), cell.narrow(1, 0, count), count
            summed = torch.baddbmm(step, state, weight)
            write, keep, _, show = summed.sigmoid().chunk(4, 2)
            cell = torch.addcmul(keep * cell, write, summed.narrow(2, 2 * size, size).tanh())
            state = show * cell.tanh()
            yield state
