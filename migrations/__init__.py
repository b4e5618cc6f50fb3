"""Alembic's revisions of the database. `Store.migrate` applies them."""
