//! Kaldi archives, numpy files, tables, transcripts and snapshots.
