"""The table of training outputs. Each is a writer over the one selection, and a line here.

The planner makes a job for each value of the wildcards in a writer's outputs, and the rules are
made from the same lines. A writer that takes `selection` gets the `pieces` that its job covers.
One whose paths name no shard and no split gets only `train`, if it covers any, because trainers
open such a file whole. `{held_out}` stands for `dev` and `test`, where there are several splits.
"""

from typing import NamedTuple

_WILDCARDS = ("corpus", "shard", "split", "held_out")


class Writer(NamedTuple):
    format: str
    """What asks for it in `speech.export.formats`. With none, `words` writes it."""
    function: str
    """`module:function` in speech/export/. The function's name is the rule's too."""
    version: int
    paths: str
    """Its outputs under `output_dir`, with spaces between. A folder's ends with a slash."""
    takes: str = "selection"
    """Its arguments, of those that speech/export/plan.py offers."""
    inputs: str = ""
    """Further ones, each as `NAME=RULE`. Of `RULE|OTHER`, the first that is planned counts."""
    holds_paths: bool = False
    clip_bytes: float = 0
    """For each sample, if it encodes the audio. It is then given threads."""

    @property
    def rule(self) -> str:
        return self.function.partition(":")[2] + "_held_out" * ("held_out" in self.wildcards)

    @property
    def wildcards(self) -> list[str]:
        return [name for name in _WILDCARDS if f"{{{name}}}" in self.paths]

    @property
    def job(self) -> str:
        """The name of its jobs, with the wildcards left in."""
        return "/".join([self.rule, *(f"{{{name}}}" for name in self.wildcards)])


_OWN, _SHARD = "speech/{corpus}", "speech/{corpus}/shards/{shard}"
_MANIFESTS = " ".join(f"{_OWN}/{name}.jsonl.gz" for name in ("cuts", "recordings", "supervisions"))
_CUTS, _CLIPS = "selection audio_root settings", "selection clips sample_rate loudness_lufs"
_SHAR = " ".join(
    f"datasets/shar/{{split}}/{field}.{{corpus}}-{{shard}}.{suffix}"
    for field, suffix in (("cuts", "jsonl.gz"), ("recording", "tar"))
)
_CHECKED = "checked=summarise_datasets"  # That job stops the build if a split is empty.
# fmt: off
WRITERS: tuple[Writer, ...] = (
    Writer("", "cuts:export_lhotse", 6, f"{_MANIFESTS} {_OWN}/tokens.txt", _CUTS, holds_paths=True),
    Writer("", "kaldi_data:export_kaldi", 4, f"{_OWN}/kaldi/", _CUTS, holds_paths=True),
    Writer("", "nemo:export_nemo", 4, f"{_OWN}/nemo.jsonl", "selection audio_root", "", True),
    Writer("lhotse", "lhotse_splits:write_cuts", 3, f"{_SHARD}/cuts/",
           f"{_CUTS} corpus clips speeds", "features=perturb_features|extract_features", True),
    Writer("lhotse", "lhotse_splits:join_cuts", 1, "datasets/lhotse/",
           "splits untranscribed seed", f"shards=write_cuts {_CHECKED}"),
    Writer("lhotse", "lang:write_lang", 2, "datasets/lang_bpe/",
           inputs=f"tokenizers=train_tokenizer {_CHECKED}"),
    Writer("huggingface", "huggingface:write_parquet", 5,
           "datasets/huggingface/data/{split}-{corpus}-{shard}.parquet",
           f"{_CLIPS} measures fields", clip_bytes=1.2),
    Writer("huggingface", "huggingface:write_card", 5, "datasets/huggingface/README.md",
           "sample_rate loudness_lufs measures fields word_times",
           "parquet=write_parquet summary=summarise_datasets"),
    Writer("shar", "shar:write_shar", 1, _SHAR, f"{_CLIPS} corpus", clip_bytes=1.2),
    Writer("ljspeech", "ljspeech:write_wavs", 2, f"{_SHARD}/wavs/", _CLIPS, clip_bytes=2),
    Writer("ljspeech", "ljspeech:gather_wavs", 2, "datasets/ljspeech/wavs/",
           "", f"shards=write_wavs {_CHECKED}"),
    Writer("ljspeech", "ljspeech:list_wavs", 3, "datasets/ljspeech/metadata.csv",
           "selection speakers", _CHECKED),
    Writer("ljspeech", "ljspeech:list_split_wavs", 3, "datasets/ljspeech/metadata_{split}.csv",
           "selection speakers", _CHECKED),
    Writer("ljspeech", "ljspeech:list_origins", 1, "datasets/ljspeech/origins.csv",
           inputs=_CHECKED),
)
# fmt: on
WRITERS += tuple(
    writer._replace(paths=writer.paths.replace(_OWN, f"{_OWN}/{{held_out}}"))
    for writer in WRITERS
    if not writer.format
)
