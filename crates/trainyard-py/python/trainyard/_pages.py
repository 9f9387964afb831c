"""Shows a report's page in a notebook."""


def framed(page: str, title: str) -> str:
    """The sandbox gives the page an origin of its own, so its styles and script stay inside."""
    from html import escape

    return (
        f'<iframe title="{escape(title)}" sandbox="allow-scripts" '
        'style="width: 100%; height: 40em; border: 0; resize: vertical" '
        f'srcdoc="{escape(page)}"></iframe>'
    )
