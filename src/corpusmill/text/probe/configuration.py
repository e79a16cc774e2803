"""The sizes of a two-tier model, as transformers stores them."""

from typing import Any

from pydantic import TypeAdapter
from transformers import PreTrainedConfig

from corpusmill.errors import UserError
from corpusmill.text.mlm.schema import Schema

_VERSION = 1
_SCHEMA = TypeAdapter(Schema)

SIZES: dict[str, dict[str, Any]] = {
    "probe": {
        "morpheme_size": 32,
        "num_word_layers": 1,
        "num_word_heads": 4,
        "word_intermediate_size": 64,
        "stem_size": 96,
        "hidden_size": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "intermediate_size": 256,
        "hidden_dropout_prob": 0.0,
    },
    "kinyabert": {
        "morpheme_size": 128,
        "num_word_layers": 4,
        "num_word_heads": 4,
        "word_intermediate_size": 512,
        "stem_size": 256,
        "hidden_size": 768,
        "num_hidden_layers": 12,
        "num_attention_heads": 12,
        "intermediate_size": 3072,
        "hidden_dropout_prob": 0.1,
    },
}


class TwoTierConfig(PreTrainedConfig):
    """It has each key of `SIZES["probe"]`, and the vocabularies' sizes as `data_schema`."""

    model_type = "corpusmill-two-tier"

    def __init__(self, **settings: Any) -> None:
        if settings.get("format_version", _VERSION) > _VERSION:
            raise UserError("A later corpusmill saved this model. Upgrade corpusmill.")
        own = SIZES["probe"] | {"data_schema": None, "format_version": _VERSION}
        for key, default in own.items():
            setattr(self, key, settings.pop(key, default))
        super().__init__(**settings)

    @classmethod
    def of(cls, schema: Schema, size: str = "probe", **sizes: Any) -> "TwoTierConfig":
        if size not in SIZES:
            raise UserError(f"There is no size {size!r}, only {' and '.join(SIZES)}.")
        if unknown := sorted(sizes.keys() - SIZES[size].keys()):
            raise UserError(f"{unknown[0]!r} is not one of {', '.join(SIZES[size])}.")
        sizes = SIZES[size] | sizes
        divided = {"hidden_size": "num_attention_heads", "morpheme_size": "num_word_heads"}
        for width, heads in divided.items():
            if sizes[width] % sizes[heads]:
                raise UserError(f"{width} must be a multiple of {heads} ({sizes[heads]}).")
        return cls(data_schema=_SCHEMA.dump_python(schema, mode="json"), **sizes)

    def to_schema(self) -> Schema:
        return _SCHEMA.validate_python(self.data_schema)
