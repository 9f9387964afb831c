//! Error counts and alignments of transcripts.
