"""The first principal component of each of many small matrices, by batched Lanczos iteration."""

import numpy as np

# Up to this many rows, a full eigendecomposition of the Gram matrix is faster.
_MAX_DIRECT_SIZE = 24
_CHECK_INTERVAL = 6
# The residual norm of the eigenvector, relative to its eigenvalue.
_TOLERANCE = 1e-4


def compute_leading_components(blocks: np.ndarray) -> np.ndarray:
    """Return the leading right singular vector of each block, of unit norm and arbitrary sign.

    ``blocks`` has shape (n_blocks, n_features, n_samples), and the result (n_blocks, n_samples).
    """
    if blocks.shape[1] > _MAX_DIRECT_SIZE:
        components = _run_lanczos(blocks)
    else:
        loadings = np.linalg.eigh(blocks @ blocks.mT)[1][..., -1]
        components = np.vecmat(np.ascontiguousarray(loadings), blocks)
    return components / np.linalg.norm(components, axis=1, keepdims=True)


def _run_lanczos(blocks: np.ndarray) -> np.ndarray:
    """Return the leading eigenvector of each ``block.T @ block``, without forming that product."""
    block_count, feature_count, sample_count = blocks.shape
    max_steps = min(feature_count, sample_count)
    basis = np.empty((block_count, max_steps, sample_count), blocks.dtype)
    diagonal = np.empty((block_count, max_steps))
    off_diagonal = np.empty((block_count, max_steps))
    # A fixed generic start: the sum of the rows could be orthogonal to the leading component.
    start = np.cos(np.arange(feature_count) ** 2, dtype=float).astype(blocks.dtype)
    vector = np.vecmat(start, blocks)
    norm = np.linalg.norm(vector, axis=1)
    for step in range(max_steps):
        size = step + 1
        # The norm is 0 once a block's rank is exhausted, and its further vectors are then 0.
        basis[:, step] = vector / np.where(norm > 0, norm, 1)[:, None]
        projection = np.matvec(blocks, basis[:, step])
        diagonal[:, step] = np.vecdot(projection, projection)
        vector = np.vecmat(projection, blocks)
        for _ in range(2):  # One pass of Gram-Schmidt loses orthogonality in float32.
            vector -= np.vecmat(np.matvec(basis[:, :size], vector), basis[:, :size])
        norm = np.linalg.norm(vector, axis=1)
        norm[norm < 1e-5 * diagonal[:, :size].max(axis=1)] = 0
        vector[norm == 0] = 0
        off_diagonal[:, step] = norm
        if size % _CHECK_INTERVAL and size < max_steps:
            continue
        indices = np.arange(size)
        tridiagonal = np.zeros((block_count, size, size))
        tridiagonal[:, indices, indices] = diagonal[:, :size]
        tridiagonal[:, indices[1:], indices[:-1]] = off_diagonal[:, :step]
        eigenvalues, eigenvectors = np.linalg.eigh(tridiagonal)
        if (norm * abs(eigenvectors[:, -1, -1]) <= _TOLERANCE * eigenvalues[:, -1]).all():
            break
    return np.vecmat(eigenvectors[..., -1].astype(blocks.dtype), basis[:, :size])
