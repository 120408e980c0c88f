import numpy as np
import pytest

from eigenscope_data.scenes.autoregressive import first_order


def _source(kind, generator, shape):
    def levels(*values):
        return generator.choice(values, shape)

    return {
        "uniform": lambda: generator.uniform(-1, 1, shape),
        "laplace": lambda: generator.laplace(size=shape),
        "exponential": lambda: generator.exponential(size=shape),
        "logistic": lambda: generator.logistic(size=shape),
        # Two with a Gaussian kurtosis.
        "ternary": lambda: levels(-1, 0, 0, 0, 0, 1) + 0.15 * generator.standard_normal(shape),
        "double gamma": lambda: levels(-1, 1) * generator.gamma(2.303, size=shape),
        "gaussian": lambda: generator.standard_normal(shape),
        "BPSK": lambda: levels(-1, 1) + 0j,
        "QPSK": lambda: levels(-1, 1) + 1j * levels(-1, 1),
        "16-QAM": lambda: levels(-3, -1, 1, 3) + 1j * levels(-3, -1, 1, 3),
    }[kind]()


@pytest.fixture(scope="session")
def mixture():
    """(samples, mixing) for sources of one kind. The mixing is N(0, 1), so often badly conditioned."""

    def make(kind, seed=0, size=4, samples=2000):
        generator = np.random.default_rng(seed)
        sources = _source(kind, generator, (samples, size))
        mixing = generator.standard_normal((size, size))
        if np.iscomplexobj(sources):
            mixing = mixing + 1j * generator.standard_normal((size, size))
        return sources @ mixing.T, mixing

    return make


@pytest.fixture(scope="session")
def easy():
    """(samples, mixing) that every method separates: the sources differ in kurtosis and in spectrum."""
    generator = np.random.default_rng(0)
    count = 8000
    sources = np.column_stack(
        [
            np.sin(0.31 * np.arange(count)),
            generator.laplace(size=count),
            first_order(generator.uniform(-1, 1, count), -0.5),
        ]
    )
    mixing = np.array([[1.0, 0.6, -0.3], [0.4, -1.0, 0.5], [-0.2, 0.5, 0.9]])
    samples = sources / sources.std(axis=0) @ mixing.T + [3, -1, 2]
    samples.flags.writeable = False
    return samples, mixing
