"""The one statistical test behind `rising` and "over-represented"."""

import math

# The chance of even one false alarm among all the comparisons that are made together (Bonferroni).
FALSE_ALARMS = 0.05


def chance_of_excess(hits: int, total: int, other_hits: int, other_total: int) -> float:
    """How likely `hits` or more in `total` would be, if both groups had one rate: Fisher's exact test.

    It is one-sided, and gives 1 when the first group's rate is not the higher.
    """
    if hits * other_total <= other_hits * total:
        return 1.0
    all_hits = hits + other_hits
    first = _log_choose(total, hits) + _log_choose(other_total, other_hits)
    term = tail = math.exp(first - _log_choose(total + other_total, all_hits))
    for count in range(hits, min(total, all_hits)):
        term *= (total - count) * (all_hits - count) / ((count + 1) * (other_total - all_hits + count + 1))
        tail += term
        if term <= tail * 1e-12:
            break
    return min(tail, 1.0)


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
