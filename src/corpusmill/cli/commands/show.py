"""`corpusmill show`."""

from typing import Annotated

from cyclopts import Parameter, validators


def show(
    path: str,
    id: str | None = None,
    /,
    *,
    limit: Annotated[int, Parameter(alias="-n", validator=validators.Number(gte=0))] = 5,
) -> None:
    """Print an archive, a shard or an utterance in readable form.

    ```
    corpusmill show results john-01
    corpusmill show results/speech/demo/egs.scp john-01 --limit 2
    corpusmill show results/speech/demo/shards/0000000000000000
    corpusmill show results/text/mlm 3
    ```

    Parameters
    ----------
    path
        A results folder or a words.jsonl; a Kaldi archive, script file or specifier; a shard of
        speech or text; or a masked-LM folder or shard.
    id
        Only this utterance or key, or the item or sentence with this number.
    limit
        The most records to print. 0: all.
    """
    from corpusmill.report.show.printing import print_records
    from corpusmill.report.show.recognise import records_of

    print_records(records_of(path, id), limit)
