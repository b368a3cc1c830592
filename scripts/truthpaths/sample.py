"""One answered question, as the tokens that the model saw and which of them are exact."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self


@dataclass(frozen=True)
class Sample:
    """Positions index prompt_ids + answer_ids."""

    id: str
    prompt_ids: list[int]
    answer_ids: list[int]
    empty_prompt_ids: list[int]  # the template around no question
    question_positions: list[int]
    subject_positions: list[int]
    property_positions: list[int]
    exact_answer_positions: list[int]
    last_position: int  # of the answer's last visible token

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        return cls(**{field.name: row[field.name] for field in fields(cls)})

    @property
    def exact_question_positions(self) -> list[int]:
        return sorted(self.subject_positions + self.property_positions)

    def position(self, name: str) -> int:
        return {
            "exact_answer": self.exact_answer_positions[-1],
            "before_exact_answer": self.exact_answer_positions[0] - 1,
            "last_token": self.last_position,
            "prompt_end": len(self.prompt_ids) - 1,
        }[name]

    def tokens_to(self, position: str) -> list[int]:
        return (self.prompt_ids + self.answer_ids)[: self.position(position) + 1]
