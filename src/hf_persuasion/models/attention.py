"""Additive attention, as both papers use it for words and for sentences."""

import torch
from torch import Tensor, nn

from .ragged import Segments


class AttentionPooling(nn.Module):
    def __init__(self, input_size: int, attention_size: int) -> None:
        super().__init__()
        self.key = nn.Linear(input_size, attention_size)
        self.query = nn.Linear(attention_size, 1, bias=False)

    def forward(self, states: Tensor, segments: Segments) -> tuple[Tensor, Tensor]:
        """Give each segment's vector, and each item's weight in it."""
        weights = segments.softmax(self.query(self.key(states).tanh_()).view(-1).float())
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
        return torch.cat((content_share * content, strategy_share * strategy), 1), strategy_share.view(-1)
