"""Questions that a person asks of one run after the fact. Like the rest, it opens no file or clock."""
