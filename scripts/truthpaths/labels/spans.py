"""Mark the exact tokens: a question's subject and property, and the entity that answers it.

Nothing here sees the gold answers or the grade, or a probe could learn the label from its position.
"""

from truthpaths.labels.answer_marks import answer_span
from truthpaths.labels.question_marks import QuestionSpans, question_spans
from truthpaths.labels.words import Span

__all__ = ["QuestionSpans", "Span", "answer_span", "question_spans"]
