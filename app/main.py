"""Assemble the application."""

from fastapi import FastAPI

from app import problems
from app.corpora.routes import router as corpora
from app.db import Database
from app.settings import Settings


def create_app() -> FastAPI:
    settings = Settings()
    app = FastAPI(title="Sortal")
    app.state.settings = settings
    app.state.database = Database(settings)
    problems.install(app)
    app.include_router(corpora)
    app.get("/readyz")(lambda: {"status": "ready"})
    return app
