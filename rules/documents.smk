"""The word timings as a file for each recording, added to the user's own where they gave one.

Writes, under speech/{corpus}: textgrids, elan and subtitles; and baselines, against which a later
build tells what the user has corrected.
"""


use rule job as export_textgrids with:
    """Write a TextGrid for each audio file."""
    input:
        plan=plan_of("export_textgrids"),
        resolutions=resolutions,
        pieces=planned("cut_pieces"),
    output:
        textgrids=directory(out("speech/{corpus}/textgrids")),
        baselines=out("speech/{corpus}/baselines/textgrids"),
    log:
        log_of("export_textgrids/{corpus}"),


use rule job as export_elan with:
    """Write ELAN files."""
    input:
        plan=plan_of("export_elan"),
        resolutions=resolutions,
        pieces=planned("cut_pieces"),
    output:
        elan=directory(out("speech/{corpus}/elan")),
        baselines=out("speech/{corpus}/baselines/elan"),
    log:
        log_of("export_elan/{corpus}"),


use rule job as export_subtitles with:
    """Write WebVTT with word times."""
    input:
        plan=plan_of("export_subtitles"),
        pieces=planned("cut_pieces"),
    output:
        subtitles=directory(out("speech/{corpus}/subtitles")),
    log:
        log_of("export_subtitles/{corpus}"),
