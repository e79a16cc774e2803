"""Vocabularies of tags, stems, slots, affixes and affix sets, in KinyaBERT's layouts."""
