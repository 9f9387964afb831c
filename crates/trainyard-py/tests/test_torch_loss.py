import inspect

import pytest
import torch
from torch.nn import functional

from trainyard.torch import CTCLoss, ctc_loss


def outcome(function, log_probs, *arguments, **options):
    leaf = log_probs.detach().requires_grad_()
    loss = function(leaf, *arguments, **options)
    weights = torch.arange(loss.numel(), dtype=loss.dtype).reshape(loss.shape) + 0.5
    loss.backward(weights)
    return loss.detach(), leaf.grad


def assert_like_torch(log_probs, *arguments, **options):
    """torch's own float32 sums are rough, so it works in float64."""
    ours = outcome(ctc_loss, log_probs, *arguments, **options)
    theirs = outcome(functional.ctc_loss, log_probs.double(), *arguments, **options)
    for one, other in zip(ours, theirs, strict=True):
        assert one.dtype == log_probs.dtype
        error = 1e-9 if one.dtype == torch.float64 else 1e-5
        torch.testing.assert_close(one.double(), other, rtol=error, atol=error, equal_nan=True)


def batch(frames=30, classes=5, blank=0, dtype=torch.float64):
    """It has an empty target, one that cannot fit, and sequences without frames."""
    torch.manual_seed(frames)
    log_probs = torch.randn(7, frames, classes, dtype=dtype).log_softmax(2).transpose(0, 1)
    targets = (blank + torch.randint(1, classes, (7, 12))) % classes
    return log_probs, targets, (frames, 25, 9, 3, 0, 0, 1), (12, 7, 0, 5, 0, 1, 1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
@pytest.mark.parametrize("zero_infinity", [False, True])
@pytest.mark.parametrize(("frames", "classes", "blank"), [(30, 5, 0), (400, 300, 299)])
def test_loss_and_gradient_are_torchs(dtype, reduction, zero_infinity, frames, classes, blank):
    arguments = batch(frames, classes, blank, dtype)
    assert_like_torch(*arguments, blank, reduction, zero_infinity)


def test_other_forms_of_the_arguments():
    log_probs, targets, frames, labels = batch()
    joined = torch.cat([row[:length] for row, length in zip(targets, labels, strict=True)])
    assert_like_torch(log_probs, joined.int(), torch.tensor(frames), torch.tensor(labels))
    padded = torch.where(torch.arange(12) < torch.tensor(labels)[:, None], targets, -100)
    assert_like_torch(log_probs, padded, list(frames), list(labels), zero_infinity=True)
    assert_like_torch(log_probs, torch.tensor([]), frames, (0,) * 7)
    assert_like_torch(log_probs + 3, targets, frames, labels, zero_infinity=True)
    for reduction in ("none", "mean"):
        one = log_probs[:, 0], targets[0]
        assert_like_torch(*one, torch.tensor(30), torch.tensor(12), reduction=reduction)
        assert_like_torch(*one, (30,), (12,), reduction=reduction)


def test_nan_spreads_as_in_torch_and_minus_infinity_does_not():
    log_probs, *rest = batch()
    log_probs[3, 0, 0] = torch.nan
    assert_like_torch(log_probs, *rest, reduction="none", zero_infinity=True)
    log_probs[3, 0, 0] = -torch.inf
    loss, gradient = outcome(ctc_loss, log_probs, *rest, zero_infinity=True)
    assert gradient.isfinite().all() and gradient[3, 0, 0] == 0
    torch.testing.assert_close(loss, functional.ctc_loss(log_probs, *rest, zero_infinity=True))


def test_signatures_and_the_module():
    def outline(function):
        return [(one.name, one.default) for one in inspect.signature(function).parameters.values()]

    assert outline(ctc_loss) == outline(functional.ctc_loss)
    assert outline(CTCLoss) == outline(torch.nn.CTCLoss)
    arguments, settings = batch(blank=2), (2, "sum", True)
    torch.testing.assert_close(
        CTCLoss(*settings)(*arguments), torch.nn.CTCLoss(*settings)(*arguments)
    )


def test_autograd():
    log_probs, *rest = batch(26, 3)
    logits = log_probs.clone().requires_grad_()

    def loss(logits):
        return ctc_loss(logits.log_softmax(2), *rest, zero_infinity=True)

    assert torch.autograd.gradcheck(loss, logits, fast_mode=True)
    (gradient,) = torch.autograd.grad(loss(logits), logits, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        gradient.square().sum().backward()
    with torch.autocast("cpu"):
        assert loss(logits.bfloat16()).dtype == torch.float32


def test_bits_do_not_depend_on_threads():
    results, before = [], torch.get_num_threads()
    arguments = batch(400, 300)
    for threads in (1, 3, before):
        torch.set_num_threads(threads)
        results.append(outcome(ctc_loss, *arguments, zero_infinity=True))
    assert all(map(torch.equal, results[0], results[1]))


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"log_probs": torch.zeros(3)}, ValueError, "2 or 3 dimensions"),
        ({"log_probs": torch.zeros(3, 1, 3).long()}, TypeError, "floats"),
        ({"log_probs": torch.zeros(3, 1, 3, device="meta")}, ValueError, "CPU"),
        ({"log_probs": torch.zeros(3, 0, 3)}, ValueError, "empty"),
        ({"targets": torch.tensor([[0]])}, ValueError, "is the blank"),
        ({"targets": torch.tensor([[3]])}, ValueError, "only 3 classes"),
        ({"targets": torch.tensor([[-1]])}, ValueError, "cannot be -1"),
        ({"targets": torch.tensor([1, 2])}, ValueError, "add up to 1"),
        ({"input_lengths": (4,)}, ValueError, "only 3 frames"),
        ({"input_lengths": (3, 3)}, ValueError, "2 lengths"),
        ({"input_lengths": torch.tensor([3.0])}, TypeError, "integers"),
        ({"target_lengths": (2**62,)}, ValueError, "padded to only 1"),
        ({"blank": 3}, ValueError, "blank is class 3"),
        ({"reduction": "max"}, ValueError, "reduction"),
    ],
)
def test_bad_input(change, kind, message):
    good = {"log_probs": torch.zeros(3, 1, 3), "targets": torch.tensor([[1]])}
    with pytest.raises(kind, match=message):
        ctc_loss(**good | {"input_lengths": (3,), "target_lengths": (1,)} | change)
