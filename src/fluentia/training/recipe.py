"""The settings of a network and its training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Chosen by cross-validation on the speakers of speechocean762's training set."""

    components: int = 768  # of the acoustic summary
    hidden: int = 64
    # On the summary's squared weights, per recording. It is in the loss, as in ridge regression: the
    # optimiser's own weight decay, dropout and input noise all leave the weak components too free.
    acoustic_penalty: float = 330
    learning_rate: float = 2e-3
    batch_recordings: int = 48
    steps_a_round: int = 25  # between looks at the held-out speakers
    patience: int = 8
    most_rounds: int = 50
    averaging: float = 0.98  # the weights that are kept are a running mean over the steps
    class_weight: float = 0.2
    second_output_weight: float = 0.5
    clean_share: float = 0.7  # of the weight on the ratings; the altered views have the rest
    consistency_weight: float = 0.6
    joining_weight: float = 0.6  # on top of consistency, since few views are joined
    halting_weight: float = 0.7
