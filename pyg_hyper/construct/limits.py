"""The size limit of constructions whose output can grow with the square of their input."""

MAX_INCIDENCES = 100_000_000


def check_size(incidences: int, limit: int, cause: str) -> None:
    """Refuse to go on past ``limit`` incidences."""
    if incidences > limit:
        raise ValueError(
            f"The hypergraph would have more than {limit:,} incidences; "
            f"lower '{cause}' or raise 'max_incidences'"
        )
