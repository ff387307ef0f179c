"""The limits on a run's images, and taking images out of a tool's result."""

from io import BytesIO

from sayso.core.images import Image
from sayso.core.values import Json
from sayso.runtime.execution.conversion import jsonable

# Within what every provider takes. Base64 adds a third, so an image is 5 MB as it is sent.
MAX_BYTES = 3_750_000
MAX_SIDE = 8000
MAX_IMAGES_IN_A_RUN = 20
MAX_BYTES_IN_A_RUN = 15_000_000


def admit(image: Image, sizes: list[int]) -> str | None:
    """Add the image to the `sizes` of a run's images, or say why it cannot be."""
    size = len(image.data)
    if size > MAX_BYTES:
        return f"it is over {MAX_BYTES:,} bytes"
    if len(sizes) >= MAX_IMAGES_IN_A_RUN or sum(sizes) + size > MAX_BYTES_IN_A_RUN:
        return f"a run holds at most {MAX_IMAGES_IN_A_RUN} images, of {MAX_BYTES_IN_A_RUN:,} bytes in all"
    if flaw := _flaw(image):
        return flaw
    sizes.append(size)
    return None


def split(value: object, sizes: list[int]) -> tuple[Json, tuple[Image, ...]]:
    """A tool's result as JSON, with a label in the place of each image, and the images that are admitted."""
    problems: dict[Image, str | None] = {}

    def label(item: object) -> str:
        if not isinstance(item, Image):
            return repr(item)
        if item not in problems:
            problems[item] = admit(item, sizes)
        return f"{item!r} was left out: {problems[item]}" if problems[item] else repr(item)

    plain = jsonable(value, label)
    return plain, tuple(image for image, problem in problems.items() if not problem)


def _flaw(image: Image) -> str | None:
    """The pixels are not decoded, so a small file that unpacks to a huge one costs nothing."""
    import PIL.Image

    too_large = f"it is over {MAX_SIDE:,} pixels wide or high"
    try:
        with PIL.Image.open(BytesIO(image.data)) as opened:
            opened.verify()
            return too_large if max(opened.size) > MAX_SIDE else None
    except PIL.Image.DecompressionBombError:
        return too_large
    except (IndexError, OSError, SyntaxError, TypeError, ValueError):
        return "its file is damaged"
