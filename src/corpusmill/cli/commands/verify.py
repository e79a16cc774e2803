import sys
from pathlib import Path


def verify(results: Path, /) -> None:
    """Check every output against its digest, and have the next build write the damaged ones again.

    A build compares only sizes. This reads everything, so it also finds what a failing disk or a
    bad copy did. Its exit status is 1 if a file is damaged or missing.

    Example:

        corpusmill verify my.yaml

    Parameters
    ----------
    results
        A config file, or its `output_dir`.
    """
    from corpusmill.config.load import load_config
    from corpusmill.workflow.receipts.verification import verify_outputs

    findings = verify_outputs(
        results.absolute() if results.is_dir() else load_config(results).output_dir
    )
    print(findings.describe())
    sys.exit(bool(findings.damaged))
