"""Which growths cannot differ on some data."""

import functools

from .._criteria import Criterion
from .._criteria.named import NAMED
from .data.table import Traits
from .plan import BY_VALUE, ONE_VS_REST, SCORE_SCALED, SEND_LEARNED, SEND_SHARES, Growth


def as_run(growth: Growth) -> Growth:
    """Some criteria score two branches only, and so force binary splits."""
    name = str(growth.criterion)
    forced = int(name in NAMED and NAMED[name].binary_only)
    return growth._replace(binary_splits=growth.binary_splits or forced)


@functools.lru_cache(maxsize=2**14)
def essential_growth(growth: Growth, traits: Traits) -> Growth:
    """One representative of all the growths that behave alike on data with these traits."""
    name, binary = str(growth.criterion), as_run(growth).binary_splits
    learns = growth.missing_distribute == SEND_LEARNED
    if not (traits.has_nominal if binary == ONE_VS_REST or learns else traits.has_multiway):
        binary = BY_VALUE
    two_way = binary != BY_VALUE or not traits.has_multiway
    rankings = {"cair": "mantaras"}
    if growth.evolves:  # its own tests are binary on any data
        return growth._replace(binary_splits=as_run(growth).binary_splits * traits.has_nominal)
    if two_way:
        rankings["normalized_gain"] = "mutual_information"
    if learns or not (traits.has_numeric_gaps if binary == ONE_VS_REST else traits.has_gaps):
        # Every split of a node is then scored on the same rows.
        rankings["g_statistic"] = "mutual_information"
        if not traits.has_many_classes:
            rankings.update(chi_squared="gini", twoing="gini")
        sent = SEND_LEARNED if learns else SEND_SHARES
        growth = growth._replace(missing_split=SCORE_SCALED, missing_distribute=sent)
    criterion = Criterion(rankings[name]) if name in rankings else growth.criterion
    return growth._replace(criterion=criterion, binary_splits=binary)
