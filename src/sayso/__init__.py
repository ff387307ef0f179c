"""Sayso: nothing on the model's say-so, nothing without yours.

The public names are listed in `__init__.pyi`. Each is imported when first used, so `import sayso` loads no
model, web or database code.
"""

from sayso import lazy_names

lazy_names.export(__name__)
