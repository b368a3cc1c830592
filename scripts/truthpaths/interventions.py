"""What each condition does to a sample's prompt. The answer always stays."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, groupby

from truthpaths.engine.tree import Role, Run
from truthpaths.sample import Sample


@dataclass(frozen=True)
class Intervention:
    prompt: Sequence[int]
    hidden: Sequence[int] = ()  # positions that no later token may attend to

    def run(self, sample: Sample, position: str, after_softmax: bool = False) -> Run:
        answered = sample.position(position) + 1 - len(sample.prompt_ids)
        tokens = [*self.prompt, *sample.answer_ids[:answered]]
        hidden = set(self.hidden) - {len(tokens) - 1}
        if after_softmax:
            roles = [Role.MUTED if p in hidden else Role.PLAIN for p in range(len(tokens))]
            return Run(tokens, roles=roles)
        visible = [p for p in range(len(tokens)) if p not in hidden]
        return Run([tokens[p] for p in visible], visible)


def clean(sample: Sample) -> Intervention:
    return Intervention(sample.prompt_ids)


def knockout(sample: Sample) -> Intervention:
    return Intervention(sample.prompt_ids, sample.exact_question_positions)


def random_knockout(sample: Sample, seed: int) -> Intervention:
    return Intervention(sample.prompt_ids, random_positions(sample, seed))


def answer_only(sample: Sample) -> Intervention:
    return Intervention(sample.empty_prompt_ids)


def patch(sample: Sample, donor: Sample) -> Intervention:
    """The donor's subject for the subject and its property for the property, stretch by stretch.

    The last stretch takes all that the donor has left.
    """
    pieces = [[token] for token in sample.prompt_ids]
    for own, given in (
        (sample.subject_positions, donor.subject_positions),
        (sample.property_positions, donor.property_positions),
    ):
        slots = [stretch[0] for stretch in _stretches(own)]
        for position in own:
            pieces[position] = []
        for index, stretch in enumerate(_stretches(given) if slots else []):
            pieces[slots[min(index, len(slots) - 1)]] += [donor.prompt_ids[p] for p in stretch]
    return Intervention([token for piece in pieces for token in piece])


def random_patch(sample: Sample, donor: Sample, seed: int) -> Intervention:
    """The donor's exact tokens, written over those that the random knockout hides."""
    prompt = list(sample.prompt_ids)
    for own, given in zip(random_positions(sample, seed), cycle(donor.exact_question_positions)):
        prompt[own] = donor.prompt_ids[given]
    return Intervention(prompt)


def random_positions(sample: Sample, seed: int) -> list[int]:
    """As many other tokens as there are exact ones: the question's, then the template's nearest."""
    chance = random.Random(f"{seed}:{sample.id}")
    exact = set(sample.exact_question_positions)
    first, last = sample.question_positions[0], sample.question_positions[-1]
    others = [p for p in range(1, len(sample.prompt_ids)) if p not in exact]
    others.sort(key=lambda p: (max(first - p, p - last, 0), chance.random()))
    return sorted(others[: len(exact)])


def with_edges(sample: Sample, position: str) -> Run:
    """The clean run, with the exact question tokens as sources and the exact answer as targets."""
    tokens = sample.tokens_to(position)
    roles = dict.fromkeys(sample.exact_question_positions, Role.SOURCE)
    roles |= dict.fromkeys(sample.exact_answer_positions, Role.TARGET)
    return Run(tokens, roles=[roles.get(p, Role.PLAIN) for p in range(len(tokens))])


def _stretches(positions: Sequence[int]) -> list[list[int]]:
    groups = groupby(enumerate(positions), key=lambda pair: pair[1] - pair[0])
    return [[position for _, position in group] for _, group in groups]
