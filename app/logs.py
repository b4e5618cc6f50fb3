"""Logs as one JSON object a line, on standard error."""

import json
import logging
import re
from datetime import UTC, datetime

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_SECRET = re.compile(r"osh_[\w-]{20,}|(?<=:)[^\s:/@\"\\]+(?=@)")


class JsonLines(logging.Formatter):
    """Whatever is passed as `extra` becomes keys. Tokens, and passwords in URLs, are blanked wherever they occur."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **{key: value for key, value in vars(record).items() if key not in _STANDARD},
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return _SECRET.sub("***", json.dumps(line, default=str))


def start_logging(level: str) -> None:
    """`level` is for openshut's own messages. Libraries log their warnings and errors only."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(
        handlers=[handler], level=max(logging.WARNING, logging.getLevelNamesMapping()[level.upper()]), force=True
    )
    logging.getLogger("openshut").setLevel(level.upper())
    logging.captureWarnings(True)
