"""The torch back end with random weights, and no download: its arithmetic, its thread and its failures."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from random_whisper import SENTENCE, write_random_whisper
from recordings import speech
from torch.overrides import TorchFunctionMode

from fluentia import ModelError, UsageError
from fluentia.acoustic.whisper.checkpoint import converted_folder
from fluentia.acoustic.whisper.decoder import Decoder
from fluentia.acoustic.whisper.encoder import Encoder
from fluentia.acoustic.whisper.torch_backend import TorchDecoder, TorchDevice, TorchEncoder
from fluentia.core.devices import guarding_memory, pick_device

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
NO_ROOM = [
    (torch.OutOfMemoryError, "CUDA out of memory. Tried to allocate 20.00 MiB"),
    (torch.AcceleratorError, "CUDA error: out of memory"),
    (RuntimeError, "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    (RuntimeError, "CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`"),
]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    work = tmp_path_factory.mktemp("random")
    source = str(write_random_whisper(work / "whisper", multilingual=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLUENTIA_CACHE", str(work))
        return {form: converted_folder(source, form) for form in ("onnx", "torch")}


def load(folders, device):
    return TorchEncoder(folders["torch"], device), TorchDecoder(folders["torch"], "en", device)


def hear(whisper, name="two_words", budget=40):
    encoder, decoder = whisper
    encoding = encoder.encode(speech(name), layers=[2, 3])
    coarse = encoder.encode_coarsely(encoding.layers[:, 0], [2, 3])
    return encoding.layers, coarse, decoder.decode(encoding, budget)


def hear_together(whisper, names, budgets):
    with ThreadPoolExecutor(len(names)) as pool:
        return list(pool.map(hear, [whisper] * len(names), names, budgets))


def assert_alike(ours, theirs, tolerance):
    assert (ours[2].tokens, ours[2].finished) == (theirs[2].tokens, theirs[2].finished)
    mine, others = (
        (
            layers,
            coarse,
            decoding.attention,
            decoding.log_probabilities,
            decoding.non_speech,
            decoding.languages,
        )
        for layers, coarse, decoding in (ours, theirs)
    )
    for one, other in zip(mine[:3], others[:3], strict=True):
        assert np.linalg.norm(one - other) <= tolerance * np.linalg.norm(other)
    for one, other in zip(mine[3:], others[3:], strict=True):
        assert one == pytest.approx(other, abs=2 * tolerance)


class Calls(TorchFunctionMode):
    """Lists the calls to torch on the thread that enters it, and fails those that `fault` names."""

    def __init__(self):
        super().__init__()
        self.names, self.fault = [], lambda name, arguments: None

    def __torch_function__(self, function, types, arguments=(), options=None):
        self.names.append(name := function.__name__)
        if not name.startswith("_") and (fault := self.fault(name, arguments)):
            raise fault[0](fault[1])
        return function(*arguments, **(options or {}))


@pytest.fixture
def watched():
    """A device, and the calls on its thread."""
    device = TorchDevice("cpu")
    calls = device.run(Calls().__enter__, "")
    yield device, calls
    device.run(lambda: calls.__exit__(None, None, None), "")


@on_each_device
def test_it_computes_what_onnx_does(folders, device):
    whisper = load(folders, TorchDevice(device))
    ours = hear(whisper, "sentence")
    assert whisper[1].vocabulary.tokenizer.decode(ours[2].tokens).strip() == SENTENCE
    assert ours[2].languages.keys() == {"en", "es", "fr"}
    assert_alike(ours, hear((Encoder(folders["onnx"]), Decoder(folders["onnx"], "en")), "sentence"), 0.05)


def test_half_precision_is_close_enough(folders):
    """CUDA's number format, on the CPU."""
    halved = TorchDevice("cpu")
    halved._dtype = torch.float16
    assert_alike(hear(load(folders, halved)), hear(load(folders, TorchDevice("cpu"))), 0.02)


@on_each_device
def test_a_segment_does_not_depend_on_its_neighbours_in_a_batch(folders, device):
    whisper, names, budgets = load(folders, TorchDevice(device)), ("two_words", "sentence", "um"), (40, 40, 2)
    together = hear_together(whisper, names, budgets)
    assert [decoding.finished for *_, decoding in together] == [True, True, False]
    for heard, name, budget in zip(together, names, budgets, strict=True):
        assert_alike(heard, hear(whisper, name, budget), 0.02 if device == "cuda" else 1e-3)


def test_one_lasting_thread_makes_every_tensor(folders, watched):
    device, on_device = watched
    thread = device.run(threading.current_thread, "")
    with Calls() as on_caller:
        hear(load(folders, device))
    assert on_caller.names == []
    assert "scaled_dot_product_attention" in on_device.names
    assert not [name for name in on_device.names if name.startswith("conv")]  # which would bring in cuDNN
    with ThreadPoolExecutor(1) as other:
        assert other.submit(device.run, threading.current_thread, "").result() is thread


def test_no_room_at_any_step_says_what_to_do_and_leaves_it_usable(folders, watched):
    device, calls = watched
    expected = hear(load(folders, device), budget=1)
    places = [at for at, name in enumerate(calls.names) if not name.startswith("_")]
    messages = set()
    for count, place in enumerate([*places[:: len(places) // 11], places[-1]]):
        calls.names.clear()
        calls.fault = lambda *_, at=place, fault=NO_ROOM[count % 4]: len(calls.names) > at and fault
        with pytest.raises(ModelError, match=r"too little free memory for .* use the device cpu") as raised:
            hear(load(folders, device), budget=1)
        messages.add(str(raised.value))
    assert len(messages) == 2  # in loading, and in scoring
    calls.fault = lambda *_: None
    assert_alike(hear(load(folders, device), budget=1), expected, 1e-3)


@pytest.mark.parametrize("fault", NO_ROOM[:3:2])
def test_a_batch_with_no_room_is_halved(folders, watched, fault):
    device, calls = watched
    whisper, refused = load(folders, device), []

    def room_for_two(name, arguments):
        if name == "layer_norm" and len(arguments[0]) > 2:
            refused.append(name)
            return fault

    expected, calls.fault = hear(whisper, budget=1), room_for_two
    while not refused:  # until three callers have met
        for heard in hear_together(whisper, ["two_words"] * 8, [1] * 8):
            assert_alike(heard, expected, 1e-3)


@needs_cuda
def test_a_batch_that_really_has_no_room_on_cuda_is_halved(folders, monkeypatch):
    monkeypatch.setattr("fluentia.core.threads._GATHERING_S", 1)  # so that the batch is full
    whisper = load(folders, TorchDevice("cuda"))
    samples = np.resize(speech("sentence"), 25 * 16_000)
    expected = whisper[0].encode(samples, layers=[3]).layers
    torch.cuda.empty_cache()
    total, faults = torch.cuda.mem_get_info()[1], torch.cuda.memory_stats()["num_ooms"]
    try:
        torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 44 * 2**20) / total)
        with ThreadPoolExecutor(64) as pool:
            results = list(pool.map(lambda _: whisper[0].encode(samples, layers=[3]).layers, range(64)))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > faults
    assert all(np.linalg.norm(layers - expected) <= 0.02 * np.linalg.norm(expected) for layers in results)


def test_a_failed_attempt_gives_its_memory_back_and_other_errors_pass():
    made = []

    def attempt(error):
        tensor = torch.ones(1)
        made.append(weakref.ref(tensor))
        raise error

    with pytest.raises(ModelError) as kept, guarding_memory("this"):
        attempt(torch.OutOfMemoryError())
    assert (made[0](), type(kept.value.__cause__)) == (None, torch.OutOfMemoryError)
    with pytest.raises(RuntimeError, match="shapes"), guarding_memory("this"):
        attempt(RuntimeError("shapes cannot be multiplied"))


@pytest.fixture
def card(monkeypatch):
    """`card(...)` stands in for a GPU, whose first kernel fails with `fault`."""

    def plug_in(*, built=True, present=True, fault=None):
        def first_kernel(*_, **__):
            if fault:
                raise torch.AcceleratorError(
                    f"CUDA error: {fault}\nCUDA kernel errors might be reported later"
                )
            return torch.zeros(1)

        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: built)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: present)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "GeForce GTX 1080")
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (6, 1))
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90"])
        monkeypatch.setattr(torch, "ones", first_kernel)

    before = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(True)
    yield plug_in
    torch.backends.cuda.enable_cudnn_sdp(before)


@pytest.mark.parametrize(
    ("state", "error", "cause"),
    [
        ({"built": False, "present": False}, UsageError, "built without CUDA, as PyPI's is on Windows"),
        ({"present": False}, UsageError, "no CUDA device. It needs an NVIDIA card, and a driver"),
        (
            {"fault": "no kernel image is available for execution on the device"},
            UsageError,
            "the GeForce GTX 1080 is sm_61, and this build is for sm_75, sm_90",
        ),
        ({"fault": "out of memory"}, ModelError, "too little free memory for CUDA to start"),
        ({"fault": "device is busy or unavailable"}, UsageError, "busy or unavailable"),
    ],
)
def test_cuda_that_cannot_work_says_why_and_auto_takes_the_cpu(card, caplog, state, error, cause):
    card(**state)
    with pytest.raises(error, match=cause):
        TorchDevice("cuda")
    assert pick_device("auto").type == "cpu"
    assert (cause in caplog.text) == ("fault" in state)


def test_cudnn_s_attention_is_turned_off_only_for_a_gpu(card):
    card()
    assert (pick_device("cpu").type, torch.backends.cuda.cudnn_sdp_enabled()) == ("cpu", True)
    assert (pick_device("auto").type, torch.backends.cuda.cudnn_sdp_enabled()) == ("cuda", False)
