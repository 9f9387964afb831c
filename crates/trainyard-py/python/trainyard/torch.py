"""PyTorch's CTC loss for tensors on the CPU, and a batch sampler that resumes on any ranks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ._core import ctc as _ctc
from ._sampler import BucketSampler

__all__ = ["BucketSampler", "CTCLoss", "ctc_loss"]


def ctc_loss(
    log_probs: torch.Tensor,
    targets: torch.Tensor,
    input_lengths: torch.Tensor | Sequence[int],
    target_lengths: torch.Tensor | Sequence[int],
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> torch.Tensor:
    """`torch.nn.functional.ctc_loss`, on `torch.get_num_threads()` threads.

    `log_probs` is frames x sequences x classes, or frames x classes for one sequence. `targets`
    are padded rows, or lie end to end. The loss and the gradient are torch's, except that:

    - a label that is the blank, or no class at all, is a `ValueError`;
    - a log-probability of minus infinity has a gradient of 0, where torch gives NaN;
    - 16-bit floats are taken as float32, also outside autocast.
    """
    if not isinstance(log_probs, torch.Tensor) or not log_probs.is_floating_point():
        raise TypeError("log_probs must be a tensor of floats")
    if not log_probs.is_cpu:
        raise ValueError(f"log_probs must be on the CPU, not {log_probs.device}")
    if log_probs.dim() not in (2, 3):
        raise ValueError(f"log_probs must have 2 or 3 dimensions, not {log_probs.dim()}")
    if log_probs.element_size() < 4:
        log_probs = log_probs.float()
    is_batch = log_probs.dim() == 3
    forward_only = not (log_probs.requires_grad and torch.is_grad_enabled())
    threads = torch.get_num_threads()
    lengths = _flat(input_lengths), _flat(target_lengths)
    arguments = (targets, *lengths, blank, reduction, bool(zero_infinity), forward_only, threads)
    batch = log_probs if is_batch else log_probs.unsqueeze(1)
    return _Loss.apply(batch, arguments, is_batch and reduction == "none")


def _flat(lengths: Any) -> Any:
    return np.ravel(lengths.detach().numpy() if isinstance(lengths, torch.Tensor) else lengths)


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, log_probs: torch.Tensor, arguments: Any, is_list: bool) -> torch.Tensor:
        ctx.loss = _ctc.Loss(log_probs, *arguments)
        ctx.save_for_backward(log_probs)
        values = ctx.loss.values()
        return log_probs.new_tensor(values if is_list else values[0])

    @staticmethod
    def backward(ctx: Any, upstream: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return _Gradient.apply(ctx.saved_tensors[0], upstream, ctx.loss), None, None


class _Gradient(torch.autograd.Function):
    """A function of its own, so that a second derivative is an error and not silently 0."""

    @staticmethod
    def forward(
        ctx: Any, log_probs: torch.Tensor, upstream: torch.Tensor, loss: _ctc.Loss
    ) -> torch.Tensor:
        weights = upstream.reshape(-1).tolist()
        return torch.from_numpy(loss.gradient(log_probs, weights, torch.get_num_threads()))

    @staticmethod
    def backward(ctx: Any, upstream: torch.Tensor) -> None:
        raise NotImplementedError("ctc_loss has no second derivative")


class CTCLoss(torch.nn.Module):
    """`torch.nn.CTCLoss`, by way of `ctc_loss`."""

    def __init__(
        self, blank: int = 0, reduction: str = "mean", zero_infinity: bool = False
    ) -> None:
        super().__init__()
        self.blank, self.reduction, self.zero_infinity = blank, reduction, zero_infinity

    def forward(
        self,
        log_probs: torch.Tensor,
        targets: torch.Tensor,
        input_lengths: torch.Tensor | Sequence[int],
        target_lengths: torch.Tensor | Sequence[int],
    ) -> torch.Tensor:
        """The loss of one batch."""
        settings = self.blank, self.reduction, self.zero_infinity
        return ctc_loss(log_probs, targets, input_lengths, target_lengths, *settings)
