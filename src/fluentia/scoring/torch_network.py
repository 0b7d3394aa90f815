"""The Network of scoring/heads.py, batched through torch."""

import numpy as np
import torch

from fluentia.audio import Floats
from fluentia.scoring.heads import TOP, Network, Prediction, from_probabilities
from fluentia.speech.torch_device import TorchDevice

_Inputs = tuple[Floats, Floats]


class TorchNetwork:
    def __init__(self, network: Network, device: TorchDevice) -> None:
        self._mean, self._device = network.summary_mean, device
        first_layer = np.concatenate([network.summary_weight, network.feature_weight], axis=1)
        self._hidden = (device.floats(network.hidden_bias[:, None]), device.floats(first_layer))
        self._classes = (device.floats(network.class_bias[:, None]), device.floats(network.class_weight))
        self._batched = device.batcher(self._predict_batch, length=lambda inputs: len(inputs[0]))

    def predict(self, summaries: Floats, features: Floats) -> Prediction:
        return self._batched((summaries - self._mean, features))  # centred first: half precision is coarse

    def _predict_batch(self, recordings: list[_Inputs]) -> list[Prediction]:
        inputs = self._device.floats(np.block([list(pair) for pair in recordings]))
        hidden = torch.nn.functional.silu(self._hidden[0] + inputs @ self._hidden[1])
        logits = (self._classes[0] + hidden @ self._classes[1]).float()
        probabilities = logits.view(*hidden.shape[:2], -1, TOP + 1).softmax(dim=-1).mean(dim=0)
        ends = np.cumsum([len(summaries) for summaries, _ in recordings])
        return list(map(from_probabilities, np.split(probabilities.cpu().numpy(), ends[:-1])))
