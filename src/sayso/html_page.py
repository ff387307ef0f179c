"""Rendering a package's `page.html.jinja`, in which every value stays text."""

from importlib.resources import files

from sayso.core.text import printable


def render_page(package: str, **values: object) -> str:
    import jinja2  # Imported late, as most commands write no page.

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(files(package).joinpath("page.html.jinja").read_text("utf-8"))
    return printable(template.render(values))
