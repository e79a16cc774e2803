"""Encoders of random weights, small enough to make in a test."""

import torch
import transformers
from safetensors.torch import load_file, save_file


def save_encoder(folder, family, seed=0):
    torch.manual_seed(seed)
    if family == "whisper":
        heads = {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
        sizes = {"d_model": 16, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "init_std": 0.5}
        model = transformers.WhisperModel(transformers.WhisperConfig(**heads, **sizes))
        extractor = transformers.WhisperFeatureExtractor()
    else:
        sizes = {"hidden_size": 16, "intermediate_size": 16, "conv_dim": [8] * 7}
        sizes |= {"num_hidden_layers": 2, "num_attention_heads": 2}
        config = transformers.Wav2Vec2Config(**sizes)
        if family == "conformer":
            config = transformers.Wav2Vec2ConformerConfig(
                position_embeddings_type="rotary", **sizes
            )
        model = transformers.AutoModel.from_config(config)
        extractor = transformers.Wav2Vec2FeatureExtractor()
    model.save_pretrained(folder)
    extractor.save_pretrained(folder)
    return str(folder)


def drop_weights(folder, *parts):
    """Those whose names have any of these parts."""
    weights = load_file(file := folder / "model.safetensors")
    kept = {name: w.clone() for name, w in weights.items() if not any(p in name for p in parts)}
    save_file(kept, file, {"format": "pt"})


def limit_batches(monkeypatch, network, most):
    """As a small GPU does. The list that is returned fills with the sizes that were run."""
    forward, sizes = network.forward, []

    def limited(self, input_values, **options):
        if len(input_values) > most:
            raise torch.OutOfMemoryError
        sizes.append(len(input_values))
        return forward(self, input_values, **options)

    monkeypatch.setattr(network, "forward", limited)
    return sizes
