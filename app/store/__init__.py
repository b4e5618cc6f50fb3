"""Everything that the service keeps: users, uploads, jobs and their files."""

from app.store.errors import Conflict, Damaged, Forbidden, LimitExceeded, NotFound, StorageFull, StoreError, Unavailable
from app.store.store import Store
from app.store.views import (
    ACTIVE,
    Census,
    JobProgress,
    JobRequest,
    JobView,
    Page,
    Scope,
    Status,
    TaskProgress,
    Token,
    Upload,
    UploadKind,
    User,
)

__all__ = [
    "ACTIVE",
    "Census",
    "Conflict",
    "Damaged",
    "Forbidden",
    "JobProgress",
    "JobRequest",
    "JobView",
    "LimitExceeded",
    "NotFound",
    "Page",
    "Scope",
    "Status",
    "StorageFull",
    "Store",
    "StoreError",
    "TaskProgress",
    "Token",
    "Unavailable",
    "Upload",
    "UploadKind",
    "User",
]
