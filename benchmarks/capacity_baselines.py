"""The peers' methods, on the solvers that they use. Each cone solver returns F for one draw."""

import cvxopt
import daqp
import numpy as np
import torch
from scipy.linalg import qr
from scipy.optimize import minimize, nnls

# The published code's tolerances, and cvxopt's own.
TIGHT = {"show_progress": False, "abstol": 1e-12, "reltol": 1e-12, "feastol": 1e-12}
LOOSE = {"show_progress": False}


def scipy_cone(points, target):
    return target @ target - nnls(points.T, target, maxiter=50 * len(points))[1] ** 2


def daqp_cone(points):
    """Set up once for these points, and called for each target."""
    model = daqp.Model()
    count, width = points.shape
    model.setup(np.eye(width), np.zeros(width), points, np.zeros(count), np.full(count, -1e30))

    def solve(target):
        model.update(f=-target, sense=np.zeros(count, dtype=np.intc))
        return np.sum((model.solve()[0] - target) ** 2)

    return solve


def cvxopt_residual(points, target, options):
    identity = cvxopt.matrix(np.eye(len(target)))
    constraints = cvxopt.matrix(points), cvxopt.matrix(np.zeros(len(points)))
    found = cvxopt.solvers.qp(identity, cvxopt.matrix(-target), *constraints, options=options)
    return np.ravel(found["x"])


def cvxopt_cone(points, target):
    return np.sum((cvxopt_residual(points, target, LOOSE) - target) ** 2)


def scipy_is_separable(points):
    """Whether the origin is outside the hull, by non-negative least squares."""
    system = np.c_[points, np.ones(len(points))].T
    return nnls(system, np.eye(len(system))[-1], maxiter=50 * len(points))[1] > 1e-9


def geometry(targets, projections):
    """Capacity, radius and dimension from projections, whose last entry is the total weight."""
    touching = projections[:, -1] > 1e-7
    anchors = projections[touching, :-1] / projections[touching, -1:]
    axes = targets[touching, :-1]
    lengths = np.linalg.norm(anchors, axis=1) * np.linalg.norm(axes, axis=1)
    dimension = anchors.shape[1] * np.mean((anchors * axes).sum(1) / lengths) ** 2
    return 1 / np.mean((projections**2).sum(1)), np.sqrt(anchors.var(0).sum()), dimension


def pooled(per_class):
    capacity, radius, dimension = np.transpose(per_class)
    return 1 / np.mean(1 / capacity), radius.mean(), dimension.mean()


def projected_gradient_mean_field(manifolds, draws=200, steps=500, tolerance=1e-7):
    """All of a class's draws at once, by accelerated projected gradient in float32.

    The step limit and the tolerance on the gradient are those of the fastest public code.
    """
    manifolds = [torch.as_tensor(points, dtype=torch.float32) for points in manifolds]
    origin = torch.stack([points.mean(0) for points in manifolds]).mean(0)
    results = []
    for points in manifolds:
        centre = points.mean(0)
        frame = torch.linalg.qr((points - centre).T, mode="r").R.T / (centre - origin).norm()
        rows = torch.cat([frame, torch.ones(len(frame), 1)], dim=1)
        targets = torch.randn(draws, rows.shape[1])
        gram, b = rows @ rows.T, targets @ rows.T
        rate = 1 / torch.linalg.eigvalsh(gram)[-1].item()
        weights = ahead = torch.zeros_like(b)
        for step in range(steps):
            gradient = torch.addmm(b, ahead, gram, beta=-1)
            moved = torch.sub(ahead, gradient, alpha=rate).clamp_min_(0)
            ahead = torch.lerp(weights, moved, 1 + step / (step + 3))
            if step % 25 == 24 and gradient[moved > 0].abs().max() < tolerance * (
                1 + b.abs().max()
            ):
                break
            weights = moved
        results.append(geometry(targets.numpy(), (weights @ rows).numpy()))
    return pooled(results)


def squared_cosines(flat, centres):
    basis, triangle = np.linalg.qr(flat.reshape(centres.shape[1], -1))
    left = centres - centres @ basis @ basis.T
    lengths = np.linalg.norm(left, axis=1, keepdims=True)
    unit = left / lengths
    cosines = unit @ unit.T
    pull = 2 * (cosines @ unit - (cosines**2).sum(1, keepdims=True) * unit) / lengths
    gradient = np.linalg.solve(triangle, -(centres @ basis).T @ pull).T
    return (cosines**2).sum() / 2, gradient.ravel()


def shared_subspace(centres, rng, restarts=10):
    """Conjugate gradients from ten starts at each rank, until the correlation has risen thrice."""
    span = np.linalg.svd(centres, full_matrices=False)[2][:-1]
    inner = centres @ span.T
    basis, found = np.zeros((len(span), 0)), []
    while len(found) < min(4, len(span) - 1) or np.any(np.diff([c for c, _ in found[-4:]]) < 0):
        starts = [np.c_[basis, rng.standard_normal(len(span))] for _ in range(restarts)]
        fits = [
            minimize(squared_cosines, np.linalg.qr(x)[0].ravel(), (inner,), "CG", True)
            for x in starts
        ]
        basis = np.linalg.qr(min(fits, key=lambda fit: fit.fun).x.reshape(len(span), -1))[0]
        left = inner - inner @ basis @ basis.T
        left /= np.linalg.norm(left, axis=1, keepdims=True)
        found.append((np.abs(left @ left.T).mean(), basis))
    return min(found, key=lambda fit: fit[0])[1].T @ span


def cvxopt_mean_field(manifolds, draws=200):
    """The published method: a low-rank search, and then one quadratic programme a draw."""
    rng = np.random.default_rng(0)
    centres = np.array([points.mean(0, dtype=float) for points in manifolds])
    origin = centres.mean(0)
    shared = shared_subspace(centres - origin, rng)
    results = []
    for raw in manifolds:
        points = raw - origin
        points -= points @ shared.T @ shared
        centre = points.mean(0)
        frame = qr((points - centre).T, mode="economic")[1].T / np.linalg.norm(centre)
        rows = np.c_[frame, np.ones(len(frame))]
        targets = rng.standard_normal((draws, rows.shape[1]))
        residuals = [
            t if (rows @ t).max() < 0 else cvxopt_residual(rows, t, TIGHT) for t in targets
        ]
        results.append(geometry(targets, targets - residuals))
    return pooled(results)
