"""What people add to a finished PDF: its form's values, typed text, and strikes through its words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pypdfium2 import raw

from sayso.documents.formats import blocks
from sayso.documents.formats.pdf.drawing import Box, Rules, string_from
from sayso.documents.formats.pdf.spans import Span
from sayso.documents.formats.runs import TICKED, UNTICKED

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
# In characters. Longer words with no colon are a line of prose. A judgement, not a tuned figure.
_LONGEST_LABEL = 40
_BELOW_THE_PAGE = 5e4


class Field(NamedTuple):
    value: str
    box: Box

    def turned(self, turn: int) -> "Field":
        return Field(self.value, self.box.turned(turn))


class Annotations(NamedTuple):
    fields: list[Field]
    """Empty ones included."""
    typed: list[Field]
    """Text boxes, which is how people fill in a form that has no fields."""
    strikes: list[Box]


def read(page: Any) -> Annotations:
    fields, typed, strikes = list[Field](), list[Field](), list[Box]()
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        kind = None if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN else raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            strikes += list(_stretches(annotation)) or [_box(annotation)]
        elif kind == raw.FPDF_ANNOT_WIDGET:
            fields.append(Field(blocks.one_line(_value(page.formenv, annotation)), _box(annotation)))
        elif kind == raw.FPDF_ANNOT_FREETEXT and _entry(annotation, b"IT") != "FreeTextCallout":
            typed.append(Field(blocks.one_line(_entry(annotation, b"Contents")), _box(annotation)))
        raw.FPDFPage_CloseAnnot(annotation)
    return Annotations(fields, [each for each in typed if each.value], strikes)


def _entry(annotation: Any, key: bytes) -> str:
    return string_from(raw.FPDFAnnot_GetStringValue, annotation, key)


def _box(annotation: Any) -> Box:
    raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
    return Box.around(rect.left, rect.top, rect.right, rect.bottom)


def _stretches(annotation: Any) -> Iterator[Box]:
    for at in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, at, quad := raw.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        yield Box.around(min(xs), min(ys), max(xs), max(ys))


def _value(form: Any, field: Any) -> str:
    if not form:  # Some programs that merge files keep the fields and lose the form.
        return _entry(field, b"V") if _entry(field, b"FT") in ("Tx", "Ch") else ""
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return TICKED if raw.FPDFAnnot_IsChecked(form, field) else UNTICKED
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, field))
        if chosen := [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, field, at)]:
            return ", ".join(string_from(raw.FPDFAnnot_GetOptionLabel, form, field, at) for at in chosen)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD or raw.FPDFAnnot_GetFormFieldFlags(form, field) & _PASSWORD:
        return ""
    return string_from(raw.FPDFAnnot_GetFormFieldValue, form, field)


def filled_in(spans: Sequence[Span], fields: Sequence[Field], rules: Rules) -> list[Span]:
    """The spans, with each value joined to its label. Values that share one are cells of a table."""
    beside = [_label_beside(field, spans, rules) for field in fields]
    taken = set(beside)
    claims: defaultdict[Span | None, list[Field]] = defaultdict(list)
    for field, label in zip(fields, beside, strict=True):
        above = None if label else _label_above(field.box, spans, rules)
        claims[label or (None if above in taken else above)].append(field)
    labelled = {
        label: _with_value(label, field)
        for label, (field, *others) in claims.items()
        if label and not others and field.box.top - label.baseline < label.size * 1.5
    }
    rest = [field for label, each in claims.items() if label not in labelled for field in each if field.value]
    return [*(labelled.get(span, span) for span in spans), *(_alone(field, spans) for field in rest)]


def typed_on(spans: Sequence[Span], text: Field) -> Span:
    """As if it were printed where it stands. A remark beside prose goes last, and splits no sentence."""
    span, beside = _alone(text, spans), _beside(text.box, spans)
    is_remark = any(len(each.text) > _LONGEST_LABEL and not each.text.endswith((":", "?")) for each in beside)
    return replace(span, baseline=span.baseline + _BELOW_THE_PAGE) if is_remark else span


def _beside(box: Box, spans: Sequence[Span]) -> list[Span]:
    return [span for span in spans if box.top <= span.baseline - span.size / 3 <= box.bottom]


def _label_beside(field: Field, spans: Sequence[Span], rules: Rules) -> Span | None:
    """The nearest words to its left, or on either side of a box to tick, with no line between."""
    box, is_tick = field.box, field.value in (TICKED, UNTICKED)
    gaps = {}
    for span in _beside(box, spans):
        if span.left < box.left and not rules.divide(span.right, box.left - 2, box.y):
            gaps[span] = box.left - span.right
        elif is_tick and span.left > box.x and not rules.divide(box.right + 2, span.left, box.y):
            gaps[span] = (span.left - box.right) / 2  # Between two labels, a box belongs to the next.
    return min(gaps, key=gaps.__getitem__, default=None)


def _label_above(box: Box, spans: Sequence[Span], rules: Rules) -> Span | None:
    """The nearest words above, unless the field is a cell in a ruled row that has words of its own."""
    if any(span.right < box.left and rules.divide(span.right, box.x, box.y) for span in _beside(box, spans)):
        return None
    above = [s for s in spans if s.baseline < box.y and s.left < box.right and s.right > box.left]
    return max(above, key=lambda span: span.baseline, default=None)


def _with_value(label: Span, field: Field) -> Span:
    if not field.value:
        return label
    if field.value in (TICKED, UNTICKED) and label.left > field.box.x:
        return replace(
            label, text=f"{field.value} {label.text}", left=field.box.left, bold=False, is_field=True
        )
    text = f"{label.text}{':' * label.text[-1].isalnum()} {field.value}"
    return replace(label, text=text, bold=False, is_field=True)


def _alone(field: Field, spans: Sequence[Span]) -> Span:
    """On the line of the words beside it, and drawn after them."""
    box = field.box
    near = max(_beside(box, spans), key=lambda span: (span.left < box.left, span.left), default=None)
    baseline, size, order = (near.baseline, near.size, near.order) if near else (box.y + 3, 10, 0)
    return Span(field.value, box.left + 2, max(box.x, box.left + 3), baseline, size, order)
