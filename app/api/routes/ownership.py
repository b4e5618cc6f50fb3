"""Sharing and deleting uploads, which is the same for records and for mechanism files."""

from app.api.access import Caller, guarded_router
from app.api.parameters import Sharing, TheStore
from app.store import Upload, UploadKind

router = guarded_router("uploads")


def _add_routes(path: str, kind: UploadKind) -> None:
    @router.patch(path, name=f"share_{kind}")
    def share(id: str, body: Sharing, user: Caller, store: TheStore) -> Upload:
        return store.uploads.share(user, store.uploads.get(user, id, kind).id, body.shared)

    @router.delete(path, name=f"delete_{kind}", status_code=204)
    def delete(id: str, user: Caller, store: TheStore) -> None:
        """Refused while one of the owner's jobs uses it."""
        store.uploads.delete(user, store.uploads.get(user, id, kind).id)


_add_routes("/records/{id}", "record")
_add_routes("/mechanisms/{id}", "mechanism")
