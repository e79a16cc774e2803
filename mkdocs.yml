# The manual as a site with search: ./run mkdocs serve
site_name: corpusmill
theme: readthedocs
strict: true
validation: {anchors: warn, omitted_files: warn}
hooks: [docs/links.py]
extra_css: [site.css]
exclude_docs: "*.py"
nav:
  - Home: index.md
  - Guides:
      - aligning.md
      - linguists.md
      - transcribing.md
      - books.md
      - recogniser.md
      - recognition-set.md
      - synthesis.md
      - pretraining.md
      - cluster.md
  - Reference:
      - corpora.md
      - annotations.md
      - settings.md
      - outputs.md
      - datasets.md
      - measures.md
      - report.md
      - review.md
      - corrections.md
      - recognition.md
      - pretrained.md
      - kaldi.md
      - tokenizers.md
      - cleaning.md
      - morphology.md
      - mlm.md
      - module.md
  - Explanations:
      - alignment.md
      - rebuilds.md
      - architecture.md
      - benchmarks.md
