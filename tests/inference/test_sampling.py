import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from scipy import stats

from hullfit.inference import convergence
from hullfit.inference.kernels import Kernel
from hullfit.inference.sampling import Plan, Problem, Sampler, sample


def conjugate(successes, counts):
    chance = numpyro.sample("chance", dist.Beta(0.5, 0.5))
    rate = numpyro.sample("rate", dist.Gamma(2.0, 1.0))
    numpyro.deterministic("odds", chance / (1 - chance))
    numpyro.sample("successes", dist.Binomial(20, chance), obs=successes)
    numpyro.sample("counts", dist.Poisson(rate), obs=counts)


def banana():
    x = numpyro.sample("x", dist.Normal())
    numpyro.sample("y", dist.Normal(x**2, 0.1))


def run(model, kernel, arguments=(), seed=0, **plan):
    options = {"chains": 4, "draws": 1000, "max_steps": 100_000, "rescue": False} | plan
    return sample(Problem(model, arguments, {}), Plan(kernel, **options), seed, progress=False)


OBSERVED = (np.array(6), np.array([3, 5, 4]))


@pytest.mark.parametrize(
    "kernel",
    [Kernel("fmala"), Kernel("fmala", "student-t"), Kernel("fmala-exact"), Kernel("nuts")],
    ids=str,
)
def test_each_kernel_is_tuned_and_finds_a_conjugate_posterior(kernel):
    drawn = run(conjugate, kernel, OBSERVED)
    assert drawn.convergence.reached
    assert drawn.sampler == kernel.name
    rate = drawn.statistics["acceptance_rate"].mean()
    assert rate == pytest.approx(kernel.target_acceptance, abs=0.05)
    for name, truth in {"chance": stats.beta(6.5, 14.5), "rate": stats.gamma(14, 0, 1 / 4)}.items():
        assert drawn.values[name].shape == (4, 1000)
        assert stats.kstest(drawn.values[name].ravel(), truth.cdf).statistic < 0.05


def test_bridge_sampling_finds_a_conjugate_marginal_likelihood():
    successes, counts = OBSERVED
    rate = 3.0
    poisson = stats.poisson(rate).logpmf(counts).sum() + stats.gamma(2).logpdf(rate)
    expected = poisson - stats.gamma(14, 0, 1 / 4).logpdf(rate)
    expected += stats.betabinom(20, 0.5, 0.5).logpmf(successes)
    plan = Plan(Kernel("fmala"), 4, 1000, 100_000, False)
    found = [Sampler(Problem(conjugate, OBSERVED, {}), plan, k, False).evidence() for k in range(8)]
    values, errors = np.transpose(found)
    assert np.abs(values - expected).max() < 0.05
    assert 0.3 < np.sqrt(np.mean((values - expected) ** 2)) / errors.mean() < 3


def test_the_seed_decides_the_draws_and_chains_differ():
    first, again, other = (run(conjugate, Kernel("fmala"), OBSERVED, seed) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.values["rate"], again.values["rate"])
    assert len({*first.values["rate"][:, -1], *other.values["rate"][:, -1]}) == 8


def test_nuts_rescues_a_posterior_on_which_fmala_stalls():
    stalled = run(banana, Kernel("fmala"), max_steps=60_000)
    rescued = run(banana, Kernel("fmala"), max_steps=60_000, rescue=True)
    assert (stalled.sampler, stalled.convergence.reached) == ("fmala", False)
    assert rescued.sampler == "nuts"
    assert rescued.convergence.ess > 2 * stalled.convergence.ess
    assert rescued.values["y"].mean() == pytest.approx(1, abs=0.25)


def test_the_progress_bar_reports_convergence(capsys):
    sample(
        Problem(conjugate, OBSERVED, {}),
        Plan(Kernel("fmala"), 4, 1000, 10_000, False),
        0,
        progress=True,
    )
    assert "R-hat" in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["apart", "stuck", "drifting alone"])
def test_faulty_chains_do_not_pass(fault):
    good = np.random.default_rng(0).normal(size=(4, 1000))
    bad = {
        "apart": good + np.arange(4)[:, None],
        "stuck": np.ones_like(good),
        "drifting alone": good[:1] + np.linspace(0, 2, 1000),
    }[fault]
    verdict = convergence.assess({"good": good, "bad": bad})
    assert convergence.assess({"good": good}).reached
    assert (verdict.reached, verdict.rhat_of) == (False, "bad")
