"""Pages of rows, newest first. A cursor keeps its place while rows come and go, and costs the same at any depth."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select

from core.errors import InputError


def page_of(
    connection: Connection, query: Select[Any], number: ColumnElement[int], limit: int, after: str | None
) -> tuple[Sequence[Row[Any]], str | None]:
    """Up to `limit` rows of `query` that follow the cursor `after`, and the next cursor if there are more."""
    if after is not None:
        if not re.fullmatch("[0-9]{1,18}", after):
            raise InputError("after", "this is not the `next` of an earlier page")
        query = query.where(number < int(after))
    rows = connection.execute(query.order_by(number.desc()).limit(limit + 1)).all()
    return rows[:limit], str(rows[limit - 1].number) if len(rows) > limit else None
