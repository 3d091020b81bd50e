"""GRU and LSTM layers over ragged batches.

They compute what `nn.GRU` and `nn.LSTM` do. On a CPU they step both directions at once, skip padding, and project
each distinct input only once. On a GPU, where each step would cost several launches, they call torch's fused kernels.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization

from .ragged import Segments, take

# Past this many rows, gathering a step at a time is faster, since the rows stay in the CPU's cache.
_GATHER_AT_ONCE = 4096
_FUSED_DEVICES = ("cuda",)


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
        items, device = len(segments.owner), inputs.device.type
        if not items:
            return inputs.new_zeros(0, self.output_size)
        run = self._run_fused if device in _FUSED_DEVICES else self._run_in_steps
        return run(inputs, np.arange(items) if rows is None else rows, *self._schedule(segments))

    def _run_in_steps(self, inputs: Tensor, rows: np.ndarray, active: list[int], slots: np.ndarray) -> Tensor:
        items = len(rows)
        sources = np.empty(slots.size, dtype=np.int64)
        sources[slots] = rows[:, None] * self.directions
        sources[items:] += 1
        projected = functional.linear(inputs, self.input_weight, self.input_bias).to(self.state_weight.dtype)
        projected = projected.view(len(inputs), self.directions, -1)
        with _full_precision(inputs):
            states = torch.cat(list(self._scan(projected, sources.reshape(-1, items), active)), 1)
        return take(states.view(-1, self.hidden_size), slots.ravel()).view(items, self.output_size)

    def _run_fused(self, inputs: Tensor, rows: np.ndarray, active: list[int], slots: np.ndarray) -> Tensor:
        """The first direction's slots are the order of a packed sequence."""
        sources = np.empty(len(rows), dtype=np.int64)
        sources[slots[:, 0]] = rows
        stored, learns = self.state_weight.dtype, torch.is_grad_enabled()
        # cuDNN rounds float32 to ten bits, which training can bear, but a score would then depend on its batch.
        dtype = torch.float64 if stored.itemsize >= 4 and not learns else torch.float32
        with _full_precision(inputs):
            packed = take(inputs, sources).to(dtype)
            start = packed.new_zeros(self.directions, active[0], self.hidden_size)
            options = {"has_biases": True, "num_layers": 1, "dropout": 0.0, "train": learns}
            states = self._kernel(
                packed,
                torch.tensor(active),
                start,
                self._flat_weights(dtype),
                bidirectional=self.directions == 2,
                **options,
            )
        return take(states.to(stored), slots[:, 0])

    def _flat_weights(self, dtype: torch.dtype) -> list[Tensor]:
        """Views of one buffer in cuDNN's layout. It is a copy, since parameters that share memory are not all saved."""
        count = self.directions
        matrices = torch.cat((self.input_weight.reshape(count, -1), self.state_weight.mT.flatten(1)), 1)
        biases = torch.cat((self.input_bias.view(count, -1), self.state_bias.flatten(1)), 1)
        flat = torch.cat((matrices.view(-1), biases.view(-1))).to(dtype)
        width, weights = self.gates * self.hidden_size, []
        for own, bias in zip(*(part.chunk(count) for part in flat.tensor_split([matrices.numel()])), strict=True):
            weights += [
                *(part.view(width, -1) for part in own.tensor_split([-width * self.hidden_size])),
                *bias.chunk(2),
            ]
        return weights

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

    def _steps(self, table: Tensor, sources: np.ndarray, active: list[int]) -> Iterable[Tensor]:
        """Give each step's rows of an [inputs, directions, width] table."""
        rows, shape = table.flatten(0, 1), (self.directions, -1, table.shape[2])
        if table.requires_grad or sources.size < _GATHER_AT_ONCE:
            return take(rows, sources.ravel()).view(shape).split_with_sizes(active, 1)
        bounds = pairwise(accumulate(active, initial=0))
        return (take(rows, sources[:, start:end].ravel()).view(shape) for start, end in bounds)

    def _scan(self, projected: Tensor, sources: np.ndarray, active: list[int]) -> Iterator[Tensor]:
        raise NotImplementedError

    def _kernel(self, packed: Tensor, active: Tensor, start: Tensor, weights: list[Tensor], **options: Any) -> Tensor:
        raise NotImplementedError


def _full_precision(inputs: Tensor) -> AbstractContextManager[Any]:
    """Rounding errors compound along a sequence, so the steps stay out of mixed precision."""
    device = inputs.device.type
    return torch.autocast(device, enabled=False) if torch.is_autocast_enabled(device) else nullcontext()


class GRU(Recurrent):
    gates = 3

    def _kernel(self, packed: Tensor, active: Tensor, start: Tensor, weights: list[Tensor], **options: Any) -> Tensor:
        return torch.gru(packed, active, start, weights, **options)[0]

    def _scan(self, projected: Tensor, sources: np.ndarray, active: list[int]) -> Iterator[Tensor]:
        weight, size, running = self.state_weight, self.hidden_size, active[0]
        # All that is added to the state's product goes into one table. The new state's input is added after the reset.
        input_gates, input_new = projected.split_with_sizes((2 * size, size), 2)
        added = functional.pad(input_gates, (0, size)) + self.state_bias.transpose(0, 1)
        steps = (self._steps(table, sources, active) for table in (added, input_new))
        state = weight.new_zeros(self.directions, running, size)
        for count, step_added, step_new in zip(active, *steps, strict=True):
            if count < running:
                state, running = state.narrow(1, 0, count), count
            gates, state_new = torch.baddbmm(step_added, state, weight).split_with_sizes((2 * size, size), 2)
            reset, keep = gates.sigmoid().split_with_sizes((size, size), 2)
            state = torch.addcmul(step_new, reset, state_new).tanh_().lerp(state, keep)
            yield state


class LSTM(Recurrent):
    gates = 4

    def _kernel(self, packed: Tensor, active: Tensor, start: Tensor, weights: list[Tensor], **options: Any) -> Tensor:
        return torch.lstm(packed, active, (start, start), weights, **options)[0]

    def _scan(self, projected: Tensor, sources: np.ndarray, active: list[int]) -> Iterator[Tensor]:
        weight, size, running = self.state_weight, self.hidden_size, active[0]
        steps = self._steps(projected + self.state_bias.transpose(0, 1), sources, active)
        state = cell = weight.new_zeros(self.directions, running, size)
        for count, step in zip(active, steps, strict=True):
            if count < running:
                state, cell, running = state.narrow(1, 0, count), cell.narrow(1, 0, count), count
            summed = torch.baddbmm(step, state, weight)
            write, keep, _, show = summed.sigmoid().split_with_sizes((size,) * 4, 2)
            cell = torch.addcmul(keep * cell, write, summed.narrow(2, 2 * size, size).tanh())
            state = show * cell.tanh()
            yield state
