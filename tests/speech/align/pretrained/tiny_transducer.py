"""A tiny stateless transducer with icefall's interfaces and its 4x subsampling."""

import warnings

import torch
from torch import Tensor, nn

WIDTH = 32


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.layers = nn.Sequential(
            nn.Conv1d(80, WIDTH, 3, stride=2),
            nn.ReLU(),
            nn.Conv1d(WIDTH, WIDTH, 3, stride=2),
            nn.ReLU(),
            nn.Conv1d(WIDTH, WIDTH, 3, padding=1),
        )

    def forward(self, x: Tensor, x_lens: Tensor) -> tuple[Tensor, Tensor]:
        frames = self.layers((x.transpose(1, 2) + 6) / 4).transpose(1, 2)
        return self.norm(frames), ((x_lens - 1) // 2 - 1) // 2


class CountingEncoder(nn.Module):
    """It changes its own state at each call, as a zipformer does with its positions."""

    def __init__(self):
        super().__init__()
        self.calls = torch.zeros(1)

    def forward(self, x: Tensor, x_lens: Tensor) -> tuple[Tensor, Tensor]:
        self.calls = self.calls + 1
        return x + self.calls, x_lens


class Decoder(nn.Module):
    def __init__(self, vocab_size):
        super().__init__()
        self.blank_id, self.context_size, self.vocab_size = 0, 2, vocab_size
        self.embedding = nn.Embedding(vocab_size, WIDTH)
        self.conv = nn.Conv1d(WIDTH, WIDTH, 2, groups=WIDTH, bias=False)

    def forward(self, y: Tensor, need_pad: bool = True) -> Tensor:
        embedded = self.embedding(y).transpose(1, 2)
        return self.conv(nn.functional.pad(embedded, (int(need_pad), 0))).transpose(1, 2)


class StatelessJoiner(nn.Module):
    """As in `transducer_stateless`: every frame with every position, flattened."""

    def __init__(self, output):
        super().__init__()
        self.output = output

    def forward(self, frames: Tensor, positions: Tensor, t: Tensor, u: Tensor) -> Tensor:
        grid = frames[0, : int(t[0]), None] + positions[0, None, : int(u[0])]
        return self.output(grid.tanh().flatten(0, 1))


class ZipformerJoiner(nn.Module):
    """As in `zipformer`: inputs of one shape, cell by cell."""

    def __init__(self, output):
        super().__init__()
        self.output = output

    def forward(self, frames: Tensor, positions: Tensor, project_input: bool = True) -> Tensor:
        return self.output((frames + positions).tanh())


class Transducer(nn.Module):
    def __init__(self, vocab_size):
        super().__init__()
        torch.manual_seed(0)
        self.encoder, self.decoder = Encoder(), Decoder(vocab_size)
        self.joiner = ZipformerJoiner(nn.Linear(WIDTH, vocab_size))

    def export_script(self, path, joiner=ZipformerJoiner):
        parts = nn.Module()
        parts.encoder, parts.decoder = self.encoder, self.decoder
        parts.joiner = joiner(self.joiner.output)
        with warnings.catch_warnings(action="ignore"):
            torch.jit.script(parts).save(path)

    def export_onnx(self, folder, suffix=".onnx", plain=True):
        """Unless `plain`, with icefall's options: int32, a batch of one and no `x_lens`."""
        import onnx

        rows = {0: "N"} if plain else {}
        y = torch.zeros(1, 2, dtype=torch.int64 if plain else torch.int32)
        x = {"x": torch.zeros(1, 100, 80), "x_lens": torch.tensor([100])}
        pair = {"encoder_out": torch.zeros(1, WIDTH), "decoder_out": torch.zeros(1, WIDTH)}
        encoder = _Call(self.encoder, lambda e, x: e(x, torch.tensor([0]))[0])
        parts = {
            "encoder": (self.encoder, x) if plain else (encoder, {"x": x["x"]}),
            "decoder": (_Call(self.decoder, lambda d, y: d(y, need_pad=False)[:, 0]), {"y": y}),
            "joiner": (_Call(self.joiner, lambda j, a, b: j(a, b)), pair),
        }
        for name, (module, inputs) in parts.items():
            path = folder / f"{name}-epoch-9-avg-1{suffix}"
            axes = {key: rows | ({1: "T"} if key == "x" else {}) for key in inputs}
            options = {"input_names": list(inputs), "dynamic_axes": axes, "dynamo": False}
            with warnings.catch_warnings(action="ignore"):
                torch.onnx.export(module, tuple(inputs.values()), path, **options)
            if name == "decoder":
                model = onnx.load(path)
                onnx.helper.set_model_props(model, {"context_size": "2"})
                onnx.save(model, path)


class _Call(nn.Module):
    def __init__(self, module, call):
        super().__init__()
        self.module, self.call = module, call

    def forward(self, *inputs):
        return self.call(self.module, *inputs)
