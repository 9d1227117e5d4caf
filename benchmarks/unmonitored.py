"""`sortal`, counting neither requests nor predictions: what `monitoring` compares with."""

from app.cli.main import cli
from app.gate.gate import Gate
from app.prediction.served import Served

if __name__ == "__main__":
    assert Gate._note and Served.record  # or a renaming would make the two sides the same
    Gate._note = Served.record = lambda *_: None
    cli()
