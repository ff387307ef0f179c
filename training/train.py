"""Train the updates that Sayso ships, and write them into the package.

python training/train.py DATA [quick] [careful] [support]
"""

import random
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import claims
import torch
from huggingface_hub import snapshot_download
from networks import Judge
from safetensors.torch import save_file
from torch.nn import functional

import examples
from examples import Example, Group
from sayso.models.local import answer_judge, catalog
from sayso.models.local.cache import obtain
from sayso.models.local.checkpoint import Checkpoint
from sayso.models.local.converted import TOKENIZER
from sayso.models.local.tokens import Vocabulary
from sayso.models.local.updates import FOLDER
from sayso.progress import SILENT

SEED = 1


@dataclass(frozen=True)
class Recipe:
    job: catalog.Job
    mix: list
    """The public model's own opinion, from which the head starts: relevance, or entailment."""
    rate: float
    groups_a_step: int
    negatives: int = 0
    """For each question, on each pass."""
    passes: int = 1


RECIPES = {
    "quick": Recipe(catalog.RERANKER, [0.4], 8e-4, 4, negatives=4, passes=2),
    "careful": Recipe(catalog.ENTAILER, [0.5, -0.25, -0.25], 5e-4, 3, negatives=2),
    "support": Recipe(catalog.ENTAILER, (torch.eye(3) * 0.6).tolist(), 5e-4, 3),
}
# The second round goes over this many of the first round's questions again, beside the written contrasts.
REPLAYED, SECOND_RATE = 450, 0.6


def load(recipe: Recipe) -> tuple[Judge, Vocabulary]:
    torch.manual_seed(SEED)
    source = recipe.job.default
    files = snapshot_download(
        source.name, revision=source.revision, allow_patterns=["config.json", "model.safetensors"]
    )
    model = Judge(Checkpoint(Path(files)), source.updated_layers, torch.tensor(recipe.mix))
    return model, Vocabulary(obtain(recipe.job, SILENT).folder / TOKENIZER)


def fit(
    model: Judge, order: Sequence, size: int, rate: float, losses_of: Callable[[Sequence], torch.Tensor]
) -> None:
    steps = [order[at : at + size] for at in range(0, len(order), size)]
    optimiser = torch.optim.AdamW(model.trained.values(), rate, betas=(0.9, 0.98), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda at: min((at + 1) / 25, 1 - at / len(steps))
    )
    began, history = time.monotonic(), []
    for number, step in enumerate(steps, 1):
        (losses := losses_of(step)).sum().backward()
        history.append(losses.detach())
        torch.nn.utils.clip_grad_norm_(model.trained.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if number % 50 == 0 or number == len(steps):
            recent = " ".join(f"{loss:.3f}" for loss in torch.stack(history[-50:]).mean(0))
            print(
                f"step {number} of {len(steps)}: losses {recent}, {time.monotonic() - began:.0f} s",
                flush=True,
            )


def first_round(model: Judge, vocabulary: Vocabulary, recipe: Recipe, groups: list[Group]) -> None:
    rng = random.Random(SEED)
    order = [group for _ in range(recipe.passes) for group in rng.sample(groups, len(groups))]
    lists = [_chosen(group, recipe.negatives, rng) for group in order]
    fit(model, lists, recipe.groups_a_step, recipe.rate, partial(_answer_losses, model, vocabulary))


def second_round(model: Judge, vocabulary: Vocabulary, recipe: Recipe, groups: list[Group]) -> None:
    """Passages and questions that differ only in their subject, or in the one fact that is asked for."""
    rng = random.Random(SEED + 1)
    replayed = [
        _chosen(group, recipe.negatives, rng) for group in rng.sample(groups, REPLAYED * recipe.passes)
    ]
    lists = [*replayed, *examples.contrasts() * 2]
    rng.shuffle(lists)
    fit(model, lists, 4, recipe.rate * SECOND_RATE, partial(_answer_losses, model, vocabulary))


def _chosen(group: Group, count: int, rng: random.Random) -> list[Example]:
    """The positive first. A question with none gets half as many negatives: its wording leaks its label."""
    count = count if group.positive else count // 2
    hardest = rng.sample(group.hard[:3], min(len(group.hard), (count + 1) // 2))
    rest = [each for each in group.hard + group.other * (count > 2) if each not in hardest]
    negatives = [*filter(None, [group.near_miss]), *hardest, *rng.sample(rest, min(len(rest), count))][:count]
    return [*filter(None, [group.positive]), *negatives]


def _answer_losses(model: Judge, vocabulary: Vocabulary, lists: list[list[Example]]) -> torch.Tensor:
    """Whether each text answers; which of a question's texts does; and which words of that one."""
    every = [example for each in lists for example in each]
    pairs = [answer_judge.pair(vocabulary, it.question, it.text, as_claim=model.is_deberta) for it in every]
    logits, marks = model([pair.tokens for pair in pairs])
    # Some labels are wrong, most often a second answer that was not marked.
    labels = torch.tensor([0.98 if example.answer else 0.02 for example in every])
    alone = functional.binary_cross_entropy_with_logits(logits, labels)
    ranked = words = torch.tensor(0.0)
    for chosen, scores in zip(lists, logits.split([len(each) for each in lists]), strict=True):
        if chosen and chosen[0].answer:
            ranked = ranked - scores.log_softmax(0)[0]
    for example, pair, scores in zip(every, pairs, marks, strict=True):
        places = [(place.start, at in example.answer) for at, place in enumerate(pair.words) if place]
        if any(marked for _, marked in places):
            scores, marked = scores[[at for at, _ in places]], torch.tensor([marked for _, marked in places])
            words = words + functional.binary_cross_entropy_with_logits(scores, marked.float())
            words = words + (scores.logsumexp(0) - scores[marked].logsumexp(0)) / 2
    return torch.stack([alone, ranked / len(lists) / 2, words / len(lists) / 2])


def _support_losses(model: Judge, vocabulary: Vocabulary, groups: list[list[claims.Pair]]) -> torch.Tensor:
    """Whether each claim is supported; and of one that is not, whether it is contradicted."""
    pairs = [pair for group in groups for pair in group]
    encoded = [vocabulary.ids([pair.premise, pair.claim]) for pair in pairs]
    logits, _ = model([vocabulary.pair(premise[:300], claim[:150]) for premise, claim in encoded])
    labels = torch.tensor([0.98 if pair.label == claims.SUPPORTED else 0.02 for pair in pairs])
    support = functional.binary_cross_entropy_with_logits(logits[:, 0] - logits[:, 1:].logsumexp(1), labels)
    known = torch.tensor([pair.label in ("unsupported", "contradicted") for pair in pairs])
    contradicted = torch.tensor([pair.label == "contradicted" for pair in pairs]).long()
    kind = functional.cross_entropy(logits[known, 1:], contradicted[known], reduction="sum") / len(pairs)
    return torch.stack([support, kind / 2])


def save(model: Judge, name: str) -> None:
    save_file(
        {key: value.detach().half() for key, value in model.trained.items()}, FOLDER / f"{name}.safetensors"
    )


def main(data: str, *names: str) -> None:
    questions = cache(lambda: examples.groups(Path(data), random.Random(SEED)))
    for name in names or RECIPES:
        model, vocabulary = load(recipe := RECIPES[name])
        if name == "support":
            groups = claims.groups(Path(data), rng := random.Random(SEED))
            rng.shuffle(groups)
            fit(model, groups, recipe.groups_a_step, recipe.rate, partial(_support_losses, model, vocabulary))
        else:
            first_round(model, vocabulary, recipe, questions())
            second_round(model, vocabulary, recipe, questions())
        save(model, name)


if __name__ == "__main__":
    main(*sys.argv[1:])
