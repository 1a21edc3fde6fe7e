"""The record in PostgreSQL. psycopg is an extra, so what needs it is imported only when it is used."""
