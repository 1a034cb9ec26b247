"""N-IG: normal values with a common mean, whose variances follow an inverse gamma."""

from dataclasses import dataclass

from .normal_family import NormalModel


@dataclass(frozen=True, kw_only=True)
class NormalInverseGamma(NormalModel):
    """X is N(μ, θ), and θ is IG(α, β). The marginal is t with 2α degrees of freedom.

    All units share the mean μ. If groups have means of their own, use
    :class:`NormalNormalInverseGamma`.

    Examples
    --------
    >>> NormalInverseGamma(mu=0, alpha=3, beta=0.5).posterior(2)
    InverseGamma(alpha=3.5, beta=0.25)
    """
