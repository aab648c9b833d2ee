"""Formatting of lists and suggestions for error messages."""

import difflib
from collections.abc import Iterable
from itertools import islice

from oncobench.errors import UserError


def format_list(names: Iterable[object], max_count: int = 3) -> str:
    """Join the first ``max_count`` of ``names`` with commas, and add "..." if there are more."""
    items = [str(name)[:60] for name in islice(names, max_count + 1)]
    if len(items) > max_count:
        items[max_count] = "..."
    return ", ".join(items) or "nothing"


def format_enumeration(names: Iterable[str], max_count: int = 60) -> str:
    """Join the unique ``names`` as "a, b and c", with at most ``max_count`` items."""
    listed = list(dict.fromkeys(names))
    if len(listed) > max_count:
        listed[max_count - 1 :] = [f"{len(listed) - max_count + 1} others"]
    return " and ".join(filter(None, [", ".join(listed[:-1]), listed[-1]]))


def find_closest_name(
    name: str, candidates: Iterable[str], min_similarity: float = 0.5
) -> str | None:
    """Return the one of ``candidates`` that is most similar to ``name``, ignoring case."""
    by_lower = {other.lower(): other for other in islice(candidates, 5000)}
    matches = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=min_similarity)
    return by_lower[matches[0]] if matches else None


def make_unknown_name_error(kind: str, name: str, candidates: Iterable[str]) -> UserError:
    """Make the error for a ``name`` that is not in ``candidates``, suggesting the closest."""
    names = list(candidates)
    closest = find_closest_name(name, names)
    hint = f" Did you mean '{closest}'?" if closest else ""
    return UserError(f"Unknown {kind} '{name}'.{hint}\n  Known: {', '.join(names)}")
