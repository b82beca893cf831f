import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der
from scipy.special import expit

from annomap_assets.analysis.consensus.descent import minimise


def test_it_follows_rosenbrocks_valley_to_the_end():
    assert minimise(lambda x: (rosen(x), rosen_der(x)), np.zeros(10), 200) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_it_fits_a_logistic_regression_as_scipy_does(seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(500, 40)) * random.uniform(0.2, 5, 40)

    def loss(weights):
        margins = (rows + 0.2) @ weights
        return np.logaddexp(0, -margins).sum() + weights @ weights / 2, weights - expit(-margins) @ (
            rows + 0.2
        )

    best = minimize(loss, np.zeros(40), jac=True, method="L-BFGS-B").fun
    assert loss(minimise(loss, np.zeros(40), 200))[0] == pytest.approx(best, rel=1e-4)


def test_at_the_minimum_it_stays():
    assert minimise(lambda x: (x @ x, 2 * x), np.zeros(3), 30).tolist() == [0, 0, 0]
