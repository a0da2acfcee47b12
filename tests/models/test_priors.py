import json

import numpy as np
import numpyro.distributions as dist
import pytest

from hullfit.models import prior_text, priors
from hullfit.models.common_priors import in_common_form
from hullfit.models.slacks import TruncatedNormalSlacks

PARAMETERS = TruncatedNormalSlacks().parameters(3)


@pytest.mark.parametrize(
    ("swapped", "message"),
    [
        ({"sprad": dist.HalfNormal()}, "Unknown prior 'sprad'. Choose from: spread, ineff"),
        ({"spread": dist.Normal()}, "runs from -inf to inf, but the parameter runs from 0"),
        ({"own_share": dist.HalfNormal()}, "Truncate the prior"),
        ({"spread": 0}, "cannot be held at 0"),
        ({"inefficiency_share": 1}, "cannot be held at 1"),
        ({"spread": float("nan")}, "cannot be held at nan"),
        ({"spread": "wide"}, "continuous NumPyro distribution"),
        ({"outlier_rate": dist.Bernoulli(0.5)}, "continuous NumPyro distribution"),
    ],
)
def test_bad_priors_are_refused(swapped, message):
    with pytest.raises(ValueError, match=message):
        priors.resolve(PARAMETERS, swapped)


def test_a_prior_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match=r"shape \(2,\), but the parameter has shape \(3,\)"):
        priors.expand("scale_pattern", dist.Normal(np.zeros(2)), (3,))


@pytest.mark.parametrize(
    "prior",
    [
        dist.Beta(2.0, 3.0),
        dist.Uniform(0.1, 0.6),
        dist.Gamma(2.0, 5.0),
        dist.Exponential(3.0),
        dist.HalfCauchy(0.2),
        dist.InverseGamma(3.0, 2.0),
        dist.LogNormal(-1.0, 0.3),
        dist.LogUniform(0.1, 2.0),
        dist.StudentT(4.0, 0.1, 2.0),
        dist.TruncatedNormal(0.2, 0.1, low=0.0),
        dist.TruncatedNormal(0.2, 0.1, low=0.0, high=1.0),
        dist.Normal(np.arange(3.0), 2.0),
        dist.Normal(0.0, 2.0).expand((3,)).to_event(1),
        dist.MultivariateNormal(np.zeros(3), 2 * np.eye(3)),
        dist.FoldedDistribution(dist.StudentT(3.0)),
        dist.TransformedDistribution(dist.Normal(1.0, 2.0), dist.transforms.SigmoidTransform()),
    ],
    ids=lambda prior: type(prior).__name__,
)
def test_a_record_rebuilds_the_same_density(prior):
    restored = prior_text.from_record(json.loads(json.dumps(prior_text.to_record(prior))))
    value = np.full(prior.shape(), 0.3)
    np.testing.assert_allclose(restored.log_prob(value), prior.log_prob(value), rtol=1e-6)


def test_a_record_builds_only_numpyro_classes():
    record = {"family": "eval", "arguments": {"source": "1"}}
    assert prior_text.from_record(record) == prior_text.Unrestored(record)


@pytest.mark.parametrize(
    "prior",
    [
        dist.Gamma(2.0, np.array([8.0, 3.0])),
        dist.Exponential(3.0),
        dist.HalfNormal(0.4),
        dist.LogNormal(-2.0, 1.5),
        dist.Beta(0.5, 3.0),
        dist.Uniform(0.1, 2.5),
    ],
    ids=lambda prior: type(prior).__name__,
)
def test_the_common_form_of_a_prior_has_its_density_and_support(prior, float64):
    common, values = in_common_form(prior, (2,)), np.array([[0.15, 0.9], [0.6, 0.3]])
    np.testing.assert_allclose(common.log_prob(values), prior.log_prob(values), rtol=1e-5)
    outside = np.array([[-0.1, 0.05], [1.1, 2.6]])
    np.testing.assert_array_equal(common.support(outside), prior.support(outside))
