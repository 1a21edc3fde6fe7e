"""The page that `seamline report` writes."""
