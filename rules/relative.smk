"""Lets a command line or a host's rule name a result by its path from the working folder.

The stages' rules have absolute outputs, and Snakemake compares paths as text. These rules have no
command: each only says that the relative path is the absolute one.
"""


rule relative_file:
    """Name a file under `output_dir` from the working folder."""
    input:
        build.absolute,
    output:
        "{file}",
    wildcard_constraints:
        file=build.aliases(folders=False),
    localrule: True


rule relative_folder:
    """Name a folder likewise."""
    input:
        build.absolute,
    output:
        directory("{folder}"),
    wildcard_constraints:
        folder=build.aliases(folders=True),
    localrule: True


rule mistyped:
    """Suggest a target for a word that is none."""
    input:
        build.suggest,
    output:
        "{word}",
    wildcard_constraints:
        word=build.bare_words,
    localrule: True
