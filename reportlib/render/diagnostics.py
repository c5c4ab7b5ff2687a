"""Find the cell at fault when Typst refuses a whole document."""

from reportlib.render.document import Document
from reportlib.render.escaping import literal
from reportlib.render.parts import FigurePart, Part, walk
from reportlib.render.typesetting import MissingGlyphError, TypesettingError, typeset


def explain_failure(error: TypesettingError, document: Document) -> str:
    """A message for the error, with its place in the notebook and, where there is one, its fix."""
    if isinstance(error, MissingGlyphError):
        letter = error.text[0]
        places = (name for name, parts in document.cells.items() if _shows(parts, letter))
        return error.explained(next(places, "The cover"))
    pictures = [("The logo", document.logo)] if document.logo else []
    for name, parts in document.cells.items():
        pictures += [(name, part.picture) for part in walk(parts) if isinstance(part, FigurePart)]
    for name, picture in pictures:
        try:
            typeset(f"#image({literal(picture.name)})", "pdf", [picture])
        except MissingGlyphError:
            continue  # a house font may have it
        except TypesettingError as fault:
            return f"{name} holds a picture that cannot be printed: {fault}. Save it as PNG."
    return f"Typst could not set the report: {error}."


def _shows(parts: list[Part], letter: str) -> bool:
    drawings = (part.picture for part in walk(parts) if isinstance(part, FigurePart))
    return repr(letter)[1:-1] in repr(parts) or any(
        drawing.is_svg and letter.encode() in drawing.content for drawing in drawings
    )
