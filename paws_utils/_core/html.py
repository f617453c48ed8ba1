"""HTML from the templates beside this file. Whatever a user wrote is escaped."""

import jinja2

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)


def render(name: str, /, **values: object) -> str:
    """Fill in a template."""
    return _TEMPLATES.get_template(name).render(values)
