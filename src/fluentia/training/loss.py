"""What a network is trained for: the raters' score, whatever the room or the length, and less for halting."""

import torch
from torch import Tensor

from fluentia.scoring.heads import CLASSES
from fluentia.self_training import SUPERVISED, SelfTraining
from fluentia.training.recipe import Recipe


def batch_loss(
    stretch_probabilities: Tensor,
    batch: dict[str, Tensor],
    recipe: Recipe,
    self_training: SelfTraining = SUPERVISED,
) -> Tensor:
    classes = torch.from_numpy(CLASSES).to(stretch_probabilities.device)
    probabilities = torch.einsum("er,roc->eoc", batch["pooling"], stretch_probabilities)
    scores = probabilities @ classes
    sources = batch["mixing"] @ scores
    halting = (batch["least_loss"] > 0)[:, None]
    altered = ~batch["is_clean"][:, None] & ~halting
    rated, targets = ~batch["targets"].isnan() & ~halting, batch["targets"].nan_to_num()
    soft_classes = (-((targets[..., None] - classes) ** 2) / (2 * 0.6**2)).softmax(dim=-1)
    pseudo = batch["is_pseudo"][:, None]
    smoothing = torch.where(pseudo, self_training.pseudo_smoothing, self_training.human_smoothing)[..., None]
    soft_classes = (1 - smoothing) * soft_classes + smoothing / len(classes)
    trust = torch.where(pseudo, self_training.pseudo_weight, 1.0)
    cross_entropy = -(soft_classes * (probabilities + 1e-8).log()).sum(dim=-1)
    error = (scores - targets) ** 2 + recipe.class_weight * cross_entropy
    # No rater scored the halting views. All that is known is that they lose some points, and not all.
    share = batch["least_loss"][:, None]
    ceiling, floor = sources.detach() * (1 - share), sources.detach() * (1 - 4 * share - 0.05)
    misplaced = (scores - ceiling).relu() ** 2 + 0.2 * (floor - scores).relu() ** 2

    def mean(values: Tensor, weights: Tensor) -> Tensor:
        return (values * weights).sum(dim=0) / weights.sum(dim=0).clamp(min=1)

    by_output = (
        recipe.clean_share * mean(error, trust * (rated & ~altered))
        + (1 - recipe.clean_share) * mean(error, trust * (rated & altered))
        + recipe.consistency_weight * mean((scores - sources) ** 2, altered)
        + recipe.joining_weight * mean((scores - sources) ** 2, batch["is_joined"][:, None])
        + recipe.halting_weight * mean(misplaced, halting)
    )
    return by_output[0] + recipe.second_output_weight * by_output[1:].sum()
