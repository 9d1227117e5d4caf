import typer

cli = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)


@cli.callback()
def main() -> None:
    """Train classifiers and serve their posteriors."""


@cli.command()
def serve(host: str = "127.0.0.1", port: int = 8000, workers: int = 1) -> None:
    import uvicorn

    from app import migrate
    from app.db import Database
    from app.settings import Settings

    migrate.upgrade(Database(Settings()))
    uvicorn.run("app.main:create_app", factory=True, host=host, port=port, workers=workers)
