"""Sifted text to the formats of `text.export`.

Writes datasets/text/.
"""


use rule job as export_text with:
    """Write the text as JSON lines."""
    input:
        plan=plan_of("export_text"),
        sentences=planned("clean_text"),
        sifted=sifted,
    output:
        jsonl=directory(out("datasets/text/jsonl")),
    log:
        log_of("export_text"),
    threads: 4


use rule job as train_text_tokenizer with:
    """Learn subwords for a BERT."""
    input:
        plan=plan_of("train_text_tokenizer"),
        sentences=planned("clean_text"),
        sifted=sifted,
    output:
        tokenizer=directory(out("datasets/text/tokenizer")),
    log:
        log_of("train_text_tokenizer"),


use rule job as export_tokens with:
    """Pack the text's subwords into rows."""
    input:
        plan=plan_of("export_tokens"),
        sentences=planned("clean_text"),
        sifted=sifted,
        tokenizer=planned("train_text_tokenizer"),
    output:
        tokens=directory(out("datasets/text/tokens")),
    log:
        log_of("export_tokens"),
    threads: 4
