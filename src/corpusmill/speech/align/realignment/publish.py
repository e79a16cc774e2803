"""The saved aligner: the HMM's files, and a folder for each round's network."""

from itertools import count, takewhile
from pathlib import Path

from corpusmill.files import copy_folder


def network_folder(aligner: Path, round_number: int) -> Path:
    return aligner / f"round{round_number}"


def saved_networks(aligner: Path) -> list[Path]:
    return list(takewhile(Path.is_dir, (network_folder(aligner, number) for number in count(1))))


def publish_aligner(aligner: Path, networks: list[Path], output: Path) -> None:
    copy_folder(aligner, output)
    for round_number, network in enumerate(networks, start=1):
        copy_folder(network, network_folder(output, round_number))
