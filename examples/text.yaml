# Vocabularies and masked-LM shards from text alone.

output_dir: results/text
text:
  corpora:
    news: {path: data/news.jsonl.gz}
    books: {path: data/books}
  mlm: {max_seq_len: 256}
