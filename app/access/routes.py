from typing import Any

from fastapi import APIRouter
from sqlalchemy import select

from app.access import service
from app.access.keyring import Actor
from app.access.schemas import Audit, Key, KeyRequest, NewKey
from app.access.tables import ApiKey, AuditRecord
from app.dependencies import AppDatabase
from app.gate.policy import policy
from app.schemas import Name, Page, PagingQuery

router = APIRouter(prefix="/v1", tags=["access"])


@router.post("/keys", status_code=201)
@policy("admin")
def create_key(body: KeyRequest, database: AppDatabase, actor: Actor) -> NewKey:
    secret = service.new_secret()
    with database.write() as session:
        key = service.add_key(
            session, secret=secret, name=body.name, scopes=body.scopes, actor=actor
        )
        return NewKey(key=secret, **Key.model_validate(key).model_dump())


@router.get("/keys", response_model=Page[Key])
@policy("admin")
def list_keys(database: AppDatabase, paging: PagingQuery) -> Any:
    with database.read() as session:
        return paging.page(session, select(ApiKey).order_by(ApiKey.created_at.desc(), ApiKey.id))


@router.delete("/keys/{key_id}", status_code=204)
@policy("admin")
def revoke_key(key_id: Name, database: AppDatabase, actor: Actor) -> None:
    """The key stops working, and stays in the list with who revoked it."""
    with database.write() as session:
        service.revoke_key(session, key_id=key_id, actor=actor)


@router.get("/audit", response_model=Page[Audit])
@policy("admin")
def list_changes(database: AppDatabase, paging: PagingQuery) -> Any:
    """Every request that changed something, newest first, and whose key made it."""
    with database.read() as session:
        return paging.page(session, select(AuditRecord).order_by(AuditRecord.id.desc()))
