"""The risk weights of the Basel IRB approach."""

from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from reportlib.errors import InputError, nearest
from reportlib.metrics.inputs import MAX_LGD, Column, Floats, as_numbers, check_lengths

AssetClass = Literal["corporate", "mortgage", "revolving", "other_retail"]

PD_FLOOR = 0.0003
MATURITY = 2.5  # years
_CONFIDENCE = 0.999
# The asset correlation at a PD of 0 and of 1, and how fast it goes from the one to the other.
_CORRELATIONS = {
    "corporate": (0.24, 0.12, 50),
    "mortgage": (0.15, 0.15, 1),
    "revolving": (0.04, 0.04, 1),
    "other_retail": (0.16, 0.03, 35),
}


def risk_weight(pd: Column, lgd: float | Column, asset_class: AssetClass) -> Floats:
    """The risk weight of each performing exposure, by the Basel II formula for its class.

    ``12.5·LGD·(Φ((Φ⁻¹(PD) + √R·Φ⁻¹(0.999)) / √(1 − R)) − PD)``, where the class gives the
    correlation R. A corporate exposure has a maturity of 2.5 years and no adjustment for a small
    firm. PDs are raised to 0.03%, and there is no scaling factor or supporting factor.

    Examples
    --------
    >>> risk_weight([0.0003, 0.01], 0.45, "corporate").round(4)
    array([0.1444, 0.9232])
    """
    if asset_class not in _CORRELATIONS:
        hint = nearest(str(asset_class), _CORRELATIONS)
        raise InputError(f"There is no asset class {asset_class!r}. {hint}")
    pds = as_numbers(pd, "pd")
    lgds = as_numbers(np.full(len(pds), lgd) if np.isscalar(lgd) else lgd, "lgd")
    check_lengths(pd=pds, lgd=lgds)
    for name, values, maximum in (("pd", pds, 1), ("lgd", lgds, MAX_LGD)):
        if (outside := values[(values < 0) | (values > maximum)]).size:
            raise InputError(f"{name} must hold fractions, as 0.45 for 45%, not {outside[0]:g}.")
    pds = np.maximum(pds, PD_FLOOR)
    safest, riskiest, decay = _CORRELATIONS[asset_class]
    rho = safest + (riskiest - safest) * np.expm1(-decay * pds) / np.expm1(-decay)
    stressed = ndtr((ndtri(pds) + np.sqrt(rho) * ndtri(_CONFIDENCE)) / np.sqrt(1 - rho))
    capital = lgds * (stressed - pds)
    if asset_class == "corporate":
        slope = (0.11852 - 0.05478 * np.log(pds)) ** 2
        capital *= (1 + (MATURITY - 2.5) * slope) / (1 - 1.5 * slope)
    return 12.5 * capital
