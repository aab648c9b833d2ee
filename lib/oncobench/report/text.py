"""Text formatting that the reports, the ledger and the site share."""


def capitalize_first(text: str) -> str:
    """Capitalise the first letter of ``text``, and unlike ``str.capitalize`` keep the rest."""
    return text[:1].upper() + text[1:]
