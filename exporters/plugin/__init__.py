"""Analysis inside the process of an application."""
