"""Planning the search of a corpus's book, which is read here so that a bad one stops no job."""

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.corpora.speech.books import read_book
from corpusmill.records import Utterance
from corpusmill.speech.features.plan import aligner_features
from corpusmill.workflow.planning.costs import NUMBA, Cost
from corpusmill.workflow.planning.jobs import Stage

FIND = Stage("find_passages", f"{__package__}.passages:find_passages", 4, "words")

_PER_HOUR = Cost(seconds=15, disk_mb=0.1)
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=1200)
_PER_MILLION_LETTERS = Cost(mem_mb=60, seconds=1)
_PER_HOUR_AND_MILLION_LETTERS = Cost(seconds=15)


def add_jobs(planner: CorpusPlanner) -> None:
    for corpus, shards in planner.shards.items():
        settings = planner.config.speech.corpora[corpus]
        if not settings.book:
            continue
        millions = len(read_book(settings.book, settings.encoding)) / 1e6
        arguments = {
            "book": planner.content(settings.book, [settings.book]),
            "encoding": settings.encoding,
            "settings": aligner_features(planner),
        }
        for shard in (shard for shard in shards if planner.fact(shard, _lacking)):
            cost = NUMBA + _PER_HOUR * shard.hours + _PER_HOUR_OF_THE_LONGEST * shard.longest_hours
            cost += (_PER_MILLION_LETTERS + _PER_HOUR_AND_MILLION_LETTERS * shard.hours) * millions
            ids = planner.shard_records(shard, _lacking)
            planner.add(FIND, shard.wildcards, {"ids": ids, **arguments}, cost)


def _lacking(utterances: list[Utterance]) -> list[str]:
    return [utterance.id for utterance in utterances if utterance.lacks_text]
