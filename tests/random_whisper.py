"""A Whisper checkpoint with random weights, for a machine that can download nothing."""

import json
from itertools import product

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

SENTENCE = "The children walked to the market and bought some fresh bread"  # of clips/sentence.opus
BASE = {"width": 512, "layers": 6, "heads": 8, "tokens": 51_864}
_SPECIALS = ("endoftext", "startoftranscript", "en", "fr", "es", "transcribe", "nocaptions", "notimestamps")
_BINS, _STEPS, _POSITIONS = 80, 1500, 448


def write_random_whisper(folder, *, width=64, layers=3, heads=2, tokens=200, multilingual=False):
    """Whatever it hears, it writes SENTENCE and stops. Pure chance would loop, and be no work to measure."""
    folder.mkdir(parents=True)
    tokenizer = _tokenizer(tokens)
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"d_model": width, "vocab_size": tokens, "num_mel_bins": _BINS, "max_source_positions": _STEPS}
    for side in ("encoder", "decoder"):
        config |= {f"{side}_layers": layers, f"{side}_attention_heads": heads}
    generation = {
        "alignment_heads": [[layers - 2, 0], [layers - 1, heads - 1]],
        "is_multilingual": multilingual,
    }
    for name, settings in (("config", config), ("generation_config", generation)):
        (folder / f"{name}.json").write_text(json.dumps(settings), encoding="utf-8")
    weights = _weights(width, layers, tokens)
    written = [*tokenizer.encode(SENTENCE).ids, tokenizer.token_to_id("<|endoftext|>")]
    # The embeddings also read the output, so a position that holds a token's embedding chooses that token.
    steering = 10 * np.sqrt(width) * weights["decoder.embed_tokens.weight"][written]
    prefix_end = 3 if multilingual else 1
    weights["decoder.embed_positions.weight"][prefix_end : prefix_end + len(written)] = steering
    save_file({f"model.{name}": values for name, values in weights.items()}, folder / "model.safetensors")
    return folder


def _tokenizer(size):
    words = list(dict.fromkeys([*SENTENCE.split(), "uh", "um", "("]))
    words += [f"w{number}" for number in range(size - len(words) - len(_SPECIALS))]
    names = [*(f"▁{word}" for word in words), *(f"<|{name}|>" for name in _SPECIALS)]
    tokenizer = Tokenizer(models.BPE({name: at for at, name in enumerate(names)}, [], ignore_merges=True))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Replace("▁", " ")
    return tokenizer


def _weights(width, layers, tokens):
    products = {"encoder.conv1": (width, _BINS, 3), "encoder.conv2": (width, width, 3)}
    norms = ["encoder.layer_norm", "decoder.layer_norm"]
    for side, index in product(("encoder", "decoder"), range(layers)):
        layer = f"{side}.layers.{index}"
        attentions = ["self_attn", "encoder_attn"] if side == "decoder" else ["self_attn"]
        norms += [f"{layer}.{part}_layer_norm" for part in (*attentions, "final")]
        products |= {f"{layer}.fc1": (4 * width, width), f"{layer}.fc2": (width, 4 * width)}
        for attention, part in product(attentions, ("q", "k", "v", "out")):
            products[f"{layer}.{attention}.{part}_proj"] = (width, width)
    tables = {
        "encoder.embed_positions": (_STEPS, width),
        "decoder.embed_positions": (_POSITIONS, width),
        "decoder.embed_tokens": (tokens, width),
    }
    random, weights = np.random.default_rng(0), {}
    for name, shape in (products | tables).items():
        weights[f"{name}.weight"] = random.standard_normal(shape, np.float32) / np.prod(shape[1:]) ** 0.5
        if name in products and not name.endswith("k_proj"):
            weights[f"{name}.bias"] = random.normal(0, 0.02, shape[0])
    for name in norms:
        weights |= {
            f"{name}.weight": random.normal(1, 0.1, width),
            f"{name}.bias": random.normal(0, 0.02, width),
        }
    return {name: values.astype(np.float16) for name, values in weights.items()}
