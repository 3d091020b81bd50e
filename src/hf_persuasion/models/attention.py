"""Additive attention, as both papers use it for words and for sentences."""

import torch
from torch import Tensor, nn

from .ragged import Segments


class AttentionPooling(nn.Module):
    def __init__(self, input_size: int, attention_size: int) -> None:
        """With an `attention_size` of 0, the states are their own keys."""
        super().__init__()
        self.key = nn.Linear(input_size, attention_size) if attention_size else None
        self.query = nn.Linear(attention_size or input_size, 1, bias=False)

    def forward(self, states: Tensor, segments: Segments) -> tuple[Tensor, Tensor]:
        """Give each segment's vector, and each item's weight in it."""
        keys = states if self.key is None else self.key(states).tanh_()
        weights = segments.softmax(self.query(keys).view(-1).float())
        return segments.weighted_sum(states, weights), weights


class ContentStrategyAttention(nn.Module):
    """Weighs a sentence's content z against its strategy l (Shaikh et al., section 2.2)."""

    def __init__(self, content_size: int, strategies: int, attention_size: int) -> None:
        super().__init__()
        self.content_key = nn.Linear(content_size, attention_size)
        self.strategy_key = nn.Linear(strategies, attention_size)
        self.query = nn.Linear(attention_size, 1, bias=False)

    def forward(self, content: Tensor, strategy: Tensor) -> tuple[Tensor, Tensor]:
        """Give the weighted pair, and the strategy's share of the weight."""
        keys = torch.stack((self.content_key(content), self.strategy_key(strategy)), 1).tanh_()
        content_share, strategy_share = self.query(keys).float().softmax(1).unbind(1)
        return torch.cat((content_share * content, strategy_share * strategy), 1).to(content), strategy_share.view(-1)
