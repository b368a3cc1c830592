"""Many L2 logistic regressions on one matrix, solved together.

Folds, penalties and labels differ while the activations stay, so each step of Newton's method
is a few matrix products for all the problems at once.
"""

import math

import torch
from torch import Tensor

from truthpaths.matmul import linear, pack

TOLERANCE = 1e-3  # on logits
RANK = 64  # directions of most variance, which the preconditioner evens out
POWER_STEPS = 2  # after only one, the directions are too rough to help
FLOAT32_SPREAD = 1e5  # between the first of them and the last
MOST_NEWTON_STEPS = 200
MOST_CG_STEPS = 200
CG_REDUCTION = 0.3
ONE_CLASS_PENALTY = 1e-6  # on the intercept, which would otherwise have no finite best value


class Design:
    """Features [sample, feature], prepared once for any number of fits."""

    def __init__(self, features: Tensor) -> None:
        self._mean = features.mean(dim=0, dtype=torch.float64)
        self._exact = torch.ones(len(features), features.shape[1] + 1, dtype=torch.float64)
        torch.sub(features, self._mean, out=self._exact[:, :-1])
        # Gradients are in float64, so that solutions are exact. Directions need only float32,
        # unless a few huge activations would drown the others in its rounding.
        for self._dtype in (torch.float32, torch.float64):
            rough = self._exact.to(self._dtype)
            self._forward, self._backward = pack(rough), pack(rough.T)
            self._values, self._vectors = self._spectrum(min(RANK, *features.shape))
            if self._values[0] < FLOAT32_SPREAD * self._values[-1]:
                break

    def _spectrum(self, rank: int) -> tuple[Tensor, Tensor]:
        """The leading eigenvalues of XᵀX, falling, and its eigenvectors as rows."""
        noise = torch.randn(rank, len(self._exact), generator=torch.Generator().manual_seed(0))
        images = noise.to(self._dtype)
        for _ in range(POWER_STEPS):
            sketch = linear(images, self._backward)[:, :-1]
            basis = torch.nn.functional.pad(torch.linalg.qr(sketch.T).Q.T, (0, 1))
            images = linear(basis.contiguous(), self._forward)
        images = images.double()
        values, vectors = (t.to(self._dtype) for t in torch.linalg.eigh(images @ images.T))
        return values.flip(0).clamp(min=0), (vectors.T @ basis).flip(0)

    def solve(
        self,
        included: Tensor,
        labels: Tensor,
        penalty: Tensor,
        tolerance: float = TOLERANCE,
        start: Tensor | None = None,
    ) -> Tensor:
        """Minimise Σ included · log loss + ½ Σ penalty · weight², for each row of the arguments.

        `included` and `labels` are [problem, sample], and `penalty` broadcasts to [problem,
        feature]. It stops once a step moves no logit by `tolerance`.
        Returns [problem, feature + 1], the intercept last. `start` is a guess in that form.
        """
        included, labels = included.double(), labels.double()
        solution = self._exact.new_zeros(len(labels), self._exact.shape[1])
        penalties = torch.empty_like(solution)
        one_class = _dot(included, labels) * _dot(included, 1 - labels) == 0
        penalties[:, :-1], penalties[:, -1:] = penalty, ONE_CLASS_PENALTY * one_class
        logits = torch.zeros_like(labels)
        if start is not None:
            solution[:] = start
            solution[:, -1] += start[:, :-1] @ self._mean
            logits = solution @ self._exact.T
        active = torch.arange(len(labels))
        for _ in range(MOST_NEWTON_STEPS):
            used, y, z, w, ridge = (
                t[active] for t in (included, labels, logits, solution, penalties)
            )
            p = z.sigmoid()
            gradient = (used * (p - y)) @ self._exact + ridge * w
            rough = (t.to(self._dtype) for t in (gradient, used * p * (1 - p), ridge))
            step = -self._newton_step(*rough).double()
            shift = step @ self._exact.T
            length = _step_length(used, y, z, shift, (ridge * w * step), (ridge * step**2))
            solution[active], logits[active] = w + length * step, z + length * shift
            active = active[~((length.clamp(min=1) * shift).abs().amax(dim=1) < tolerance)]
            if not len(active):
                solution[:, -1] -= solution[:, :-1] @ self._mean
                return solution
        raise ArithmeticError("A probe did not converge. Lower `probe.C`.")

    def _newton_step(self, gradient: Tensor, curvature: Tensor, ridge: Tensor) -> Tensor:
        """By conjugate gradients, roughly (Xᵀ diag(curvature) X + diag(ridge))⁻¹ · gradient."""
        values, vectors = self._values, self._vectors
        typical = curvature.mean(dim=1, keepdim=True)
        inverse = 1 / (typical * values + ridge[:, :-1].mean(dim=1, keepdim=True))
        rest = inverse[:, -1:]
        on_intercept = 1 / (curvature.sum(dim=1) + ridge[:, -1])

        def preconditioned(rows: Tensor) -> Tensor:
            result = torch.addmm(rest * rows, (inverse - rest) * (rows @ vectors.T), vectors)
            result[:, -1] = on_intercept * rows[:, -1]
            return result

        step, residual = torch.zeros_like(gradient), gradient.clone()
        direction = preconditioned(residual)
        size = _dot(residual, direction)
        small_enough = CG_REDUCTION**2 * size
        for _ in range(MOST_CG_STEPS):
            going = size > small_enough
            if not going.any():
                break
            image = linear(curvature * linear(direction, self._forward), self._backward)
            image.addcmul_(ridge, direction)
            length = torch.where(going, size / _dot(direction, image), 0)
            step.addcmul_(length, direction)
            residual.addcmul_(length, image, value=-1)
            corrected = preconditioned(residual)
            size, before = _dot(residual, corrected), size
            direction = corrected.addcmul_(torch.where(going, size / before, 0), direction)
        return step


def _dot(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(dim=1, keepdim=True)


def _step_length(
    included: Tensor,
    labels: Tensor,
    logits: Tensor,
    shift: Tensor,
    linear_term: Tensor,
    square: Tensor,
) -> Tensor:
    """Near the minimum along the step: Newton's method in one dimension, kept inside a bracket."""
    slope_of_penalty, bend_of_penalty = (t.sum(dim=1, keepdim=True) for t in (linear_term, square))
    weighted = included * shift
    length = torch.ones_like(bend_of_penalty)
    low, high = torch.zeros_like(length), torch.full_like(length, math.inf)
    for _ in range(60):
        p = torch.addcmul(logits, length, shift).sigmoid_()
        slope = _dot(weighted, p - labels) + slope_of_penalty + length * bend_of_penalty
        bend = _dot(weighted * shift, p * (1 - p)) + bend_of_penalty
        change = (-slope / bend).nan_to_num_(0)
        low, high = torch.where(slope < 0, length, low), torch.where(slope > 0, length, high)
        unsettled = change.abs() > 0.1 * length
        if not unsettled.any():
            break
        guess = torch.minimum(length + change, 2 * length)
        guess = torch.where((guess > low) & (guess < high), guess, (low + high) / 2)
        length = torch.where(unsettled, guess, length)
    return length


def logits_of(solutions: Tensor, features: Tensor) -> Tensor:
    """[…, sample], for solutions […, feature + 1]."""
    return solutions[..., :-1] @ features.double().T + solutions[..., -1:]
