"""The back end for CUDA. Calls from several threads meet in its batches."""

from fluentia.scoring.backends import Predict
from fluentia.scoring.heads import Head, Network
from fluentia.scoring.torch_network import TorchNetwork
from fluentia.speech.checkpoint import converted_folder
from fluentia.speech.decoder import Decodes
from fluentia.speech.encoder import Encodes
from fluentia.speech.torch_decoder import TorchDecoder
from fluentia.speech.torch_device import TorchDevice
from fluentia.speech.torch_encoder import TorchEncoder


class TorchBackend:
    def __init__(self, device: str) -> None:
        self.name = f"torch on {device}"
        self._device = TorchDevice(device)
        self.concurrency = self.stretches_at_once = self._device.batch_size

    def encoder(self, asr: str) -> Encodes:
        return TorchEncoder(converted_folder(asr, "torch"), self._device)

    def decoder(self, asr: str, language: str) -> Decodes:
        return TorchDecoder(converted_folder(asr, "torch"), language, self._device)

    def predictor(self, head: Head) -> Predict:
        return TorchNetwork(head, self._device).predict if isinstance(head, Network) else head.predict
