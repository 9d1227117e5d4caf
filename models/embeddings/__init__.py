"""Pretrained sentence encoders. Only `network` and `bert` import the extra's libraries at once."""

import os

# Both are on by default, and each library reads its variable once, when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
